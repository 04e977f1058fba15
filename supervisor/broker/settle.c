#include "supervisor/broker/settle.h"

#include <errno.h>
#include <string.h>

/* A move of a large tree may have an ask for each file. The rest come in a later prompt. */
enum { MAX_ASKS = 256 };

struct judge settle_judge(struct call *call, bool scoped) {
    const struct program *program = scoped ? call_program(call) : NULL;
    return (struct judge){.policy = call->broker->plan.policy,
                          .lookups = &DISK_LOOKUPS,
                          .arena = call->arena,
                          .lineage = program ? &program->lineage : NULL};
}

static struct question question_of(const struct ruling *ruling) {
    return (struct question){.asks = ruling->asks, .count = ruling->ask_count, .pid = 1, .gone_fd = -1};
}

bool settle_is_approved(struct call *call, const struct ruling *ruling) {
    const struct question question = question_of(ruling);
    struct answer answer = {0};
    return ruling->deciding.action == ACTION_ASK &&
           prompter_recall(call->broker->plan.prompter, &question, &answer) && answer.allowed &&
           strcmp(answer.word, "auto") != 0;
}

static void note(struct call *call, struct finding finding) {
    /* The record of an exec carries its own decision. */
    if (call->exec && (finding.refused || finding.decision.access == ACCESS_EXEC)) {
        call->exec->decision = memcpy(arena_alloc(call->arena, sizeof finding.decision), &finding.decision,
                                      sizeof finding.decision);
        call->exec->answer = finding.answer;
        finding.logged = finding.decision.access == ACCESS_EXEC;
    }
    call_note(call, &finding);
}

int settle_answer(struct call *call, const struct question *question, const struct answer *answer) {
    if (!answer->allowed) {
        note(call, (struct finding){.decision = question->asks[answer->refused],
                                    .refused = true,
                                    .answer = answer->word,
                                    .outcome = arena_strdup(call->arena, answer->outcome)});
        return -EACCES;
    }
    for (size_t i = 0; i < question->count; i++) {
        note(call, (struct finding){.decision = question->asks[i], .answer = answer->word});
    }
    return 0;
}

int settle(struct call *call, const struct ruling *ruling, bool quiet) {
    if (ruling->deciding.action == ACTION_ALLOW) {
        return 0;
    }
    if (ruling->deciding.action == ACTION_DENY || (quiet && !settle_is_approved(call, ruling))) {
        bool asks = ruling->deciding.action == ACTION_ASK;
        note(call, (struct finding){.decision = ruling->deciding,
                                    .refused = true,
                                    .quiet = quiet,
                                    .answer = asks ? "quiet" : NULL,
                                    .outcome = asks ? "programs usually do without it" : NULL});
        return -EACCES;
    }
    const struct question question = question_of(ruling);
    struct answer answer = {0};
    if (prompter_recall(call->broker->plan.prompter, &question, &answer)) {
        return settle_answer(call, &question, &answer);
    }
    for (size_t i = 0; i < ruling->ask_count && call->ask_count < MAX_ASKS; i++) {
        ARENA_PUSH(call->arena, call->asks, call->ask_count, ruling->asks[i]);
    }
    return CALL_ASK;
}

int settle_both(int first, int second) {
    return first == 0 || (first == CALL_ASK && second != 0) ? second : first;
}

bool settle_goes_on(int result) {
    return result == 0 || result == CALL_ASK;
}
