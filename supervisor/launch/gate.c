#include "supervisor/launch/gate.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "supervisor/launch/launch.h"
#include "supervisor/masks/masks.h"
#include "supervisor/masks/opened_files.h"

static enum reply_kind obtain_answer(struct run_plan *plan, struct arena *arena,
                                     const struct ruling *ruling) {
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
    return answer.kind;
}

static struct gate_result judge_request(const struct judge *judge, const struct run_request *request,
                                        struct ruling *ruling) {
    const char *cwd = policy_places(judge->policy)->cwd;
    struct gate_result result = {0};
    if (!request->text && request->confined) {
        /* Nobody typed it: an agent's own programs meet the rules at their exec and their syscalls. */
        result.script = judge_argv(judge, request->argv, cwd, &RULING_EMPTY);
    } else if (!request->text) {
        result.script = judge_argv(judge, request->argv, cwd, ruling);
    } else if (judge_outside(judge, request->text, cwd, ruling, &result.outside)) {
        result.script = result.outside.script;
    } else {
        result.script = judge_shell(judge, request->text, cwd, ruling);
    }
    return result;
}

static int end_unstarted(const struct run_plan *plan, int status) {
    audit_write(plan->audit, &(struct audit_record){.event = EVENT_EXIT, .status = status});
    return status;
}

int gate_pass(struct run_plan *plan, struct arena *arena, const struct run_request *request,
              struct gate_result *ret_result) {
    const char *cwd = policy_places(plan->policy)->cwd;
    const struct audit_record start = {.event = EVENT_RUN,
                                       .pid = getpid(),
                                       .cwd = cwd,
                                       .argv = request->text ? NULL : request->argv,
                                       .value = plan->typed};
    if (audit_write(plan->audit, &start) < 0) {
        return STATUS_FAILURE;
    }
    const struct judge judge = plan_judge(plan, arena);
    struct ruling ruling = RULING_EMPTY;
    struct gate_result result = judge_request(&judge, request, &ruling);
    if ((request->masks_output || request->confined) && request->text &&
        strstr(request->text, MODEL_MASK_WORD)) {
        masks_refuse_call(arena, &ruling);
    }
    audit_script(plan->audit, 0, result.script);
    enum action action = ruling.deciding.action;
    if (result.outside.argv && !result.outside.file && action != ACTION_DENY) {
        return end_unstarted(plan, launch_report_exec(result.outside.argv[0], ENOENT));
    }
    enum reply_kind reply = action == ACTION_ALLOW ? REPLY_REMEMBERED : obtain_answer(plan, arena, &ruling);
    if (!reply_allows(reply)) {
        return end_unstarted(plan, STATUS_REFUSED);
    }
    if (result.outside.file && action == ACTION_ALLOW) {
        notices_post(plan->notices, arena, 0, &(struct notice){.decision = ruling.deciding});
    }
    /* No monitor sees what a command outside reads. */
    for (const char *const *word = result.outside.argv; word && *word; word++) {
        opened_files_note_path(plan->policy, arena, *word);
    }
    result.was_approved_earlier = reply == REPLY_REMEMBERED;
    *ret_result = result;
    plan->granted = ruling.asks;
    plan->granted_count = ruling.ask_count;
    return 0;
}
