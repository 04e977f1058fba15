#include "supervisor/launch/gate.h"

#include <unistd.h>

static bool is_approved(struct run_plan *plan, struct arena *arena, const struct ruling *ruling) {
    struct answer answer = {0};
    if (ruling->deciding.action == ACTION_DENY) {
        notices_post(plan->notices, arena, 0,
                     &(struct notice){.decision = ruling->deciding, .refused = true});
    } else {
        prompter_ask(plan->prompter,
                     &(struct question){.asks = ruling->asks, .count = ruling->ask_count, .gone_fd = -1},
                     &answer);
        for (size_t i = 0; i < ruling->ask_count; i++) {
            notices_post(plan->notices, arena, 0,
                         &(struct notice){.decision = ruling->asks[i],
                                          .refused = !answer.allowed,
                                          .answer = reply_word(answer.kind),
                                          .outcome = answer.outcome});
        }
    }
    return answer.allowed;
}

int gate_pass(struct run_plan *plan, struct arena *arena, const struct run_request *request,
              const struct shell_script **ret_script) {
    const char *cwd = policy_places(plan->policy)->cwd;
    const struct audit_record start = {.event = EVENT_RUN,
                                       .pid = getpid(),
                                       .cwd = cwd,
                                       .argv = request->text ? NULL : request->argv,
                                       .value = plan->typed};
    if (audit_write(plan->audit, &start) < 0) {
        return STATUS_FAILURE;
    }
    const struct judge judge = {.policy = plan->policy, .lookups = &DISK_LOOKUPS, .arena = arena};
    struct ruling ruling = RULING_EMPTY;
    *ret_script = request->text ? judge_shell(&judge, request->text, cwd, &ruling)
                                : judge_argv(&judge, request->argv, cwd, &ruling);
    audit_script(plan->audit, 0, *ret_script);
    if (ruling.deciding.action != ACTION_ALLOW && !is_approved(plan, arena, &ruling)) {
        audit_write(plan->audit, &(struct audit_record){.event = EVENT_EXIT, .status = STATUS_REFUSED});
        return STATUS_REFUSED;
    }
    plan->granted = ruling.asks;
    plan->granted_count = ruling.ask_count;
    return 0;
}
