#include "supervisor/monitor/authorize/authorize.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/text.h"
#include "policy/knowledge/profiles/rights.h"
#include "supervisor/prompt/tool_grants.h"

/* A move of a large tree may have an ask for each file. The rest come in a later prompt. */
enum { MAX_ASKS = 256 };

struct authorization authorization_for(const struct run_plan *plan, struct ancestry *ancestry,
                                       struct arena *arena, pid_t tid) {
    return (struct authorization){
        .plan = plan, .arena = arena, .caller = {.ancestry = ancestry, .arena = arena, .tid = tid}};
}

struct judge authorize_judge(struct authorization *auth) {
    struct judge judge = plan_judge(auth->plan, auth->arena);
    judge.lineage = policy_has_command_scopes(judge.policy) ? caller_lineage(&auth->caller) : NULL;
    return judge;
}

const char *authorize_git_subcommand(struct authorization *auth) {
    return lineage_git_subcommand(caller_lineage(&auth->caller), auth->plan->places, auth->arena);
}

/* For prompter_recall, which needs the pid only to tell a running program's question from the gate's. */
static struct question question_of(const struct ruling *ruling) {
    return (struct question){.asks = ruling->asks, .count = ruling->ask_count, .pid = 1, .gone_fd = -1};
}

bool authorize_is_approved(const struct authorization *auth, const struct ruling *ruling) {
    const struct question question = question_of(ruling);
    struct answer answer = {0};
    return ruling->deciding.action == ACTION_ASK &&
           prompter_recall(auth->plan->prompter, &question, &answer) && answer.allowed &&
           answer.kind != REPLY_AUTO && answer.kind != REPLY_ALLOW_REST;
}

void authorize_note(struct authorization *auth, const struct notice *notice) {
    ARENA_PUSH(auth->arena, auth->notices, auth->notice_count, *notice);
}

void authorize_refuse(struct authorization *auth, const char *what, const char *why, bool quiet) {
    authorize_note(
        auth, &(struct notice){.decision = system_refusal(what, 0, why), .refused = true, .quiet = quiet});
}

void authorize_report(struct authorization *auth, size_t kept) {
    for (size_t i = kept; i < auth->notice_count; i++) {
        notices_post(auth->plan->notices, auth->arena, caller_pid(&auth->caller), &auth->notices[i]);
    }
    auth->notice_count = kept;
}

static void note_decision(struct authorization *auth, struct notice notice) {
    /* The record of an exec carries its own decision. */
    if (auth->exec && (notice.refused || notice.decision.access == ACCESS_EXEC)) {
        auth->exec->decision = memcpy(arena_alloc(auth->arena, sizeof notice.decision), &notice.decision,
                                      sizeof notice.decision);
        auth->exec->answer = notice.answer;
        notice.logged = notice.decision.access == ACCESS_EXEC;
    }
    authorize_note(auth, &notice);
}

/* Other programs go on past a file that they cannot read. git gives up, and has then added nothing. */
static const char *way_around(struct authorization *auth, const struct decision *refused) {
    return refused->access == ACCESS_READ && surface_kind(refused->surface) == KIND_PATH &&
                   refused->origin != ORIGIN_GUARD && same_text(authorize_git_subcommand(auth), "add")
               ? ". To add the rest, put this file in .gitignore, or leave it out with a pathspec such as "
                 "':!.env'"
               : "";
}

static int apply_answer(struct authorization *auth, const struct question *question,
                        const struct answer *answer) {
    const char *word = reply_word(answer->kind);
    if (!answer->allowed) {
        const char *advice = way_around(auth, &question->asks[answer->refused]);
        note_decision(auth,
                      (struct notice){.decision = question->asks[answer->refused],
                                      .refused = true,
                                      .answer = word,
                                      .outcome = arena_printf(auth->arena, "%s%s", answer->outcome, advice)});
        return -EACCES;
    }
    for (size_t i = 0; i < question->count; i++) {
        note_decision(auth, (struct notice){.decision = question->asks[i], .answer = word});
    }
    return 0;
}

/* The user has just decided about that file for the command, and the agent does without it. */
static bool is_agent_reading_again(const struct authorization *auth, const struct decision *decision) {
    const struct agent_rights *rights = auth->plan->baseline->rights;
    return decision->action == ACTION_ASK && rights && rights->profile && rights->profile->reads_again &&
           tool_grants_was_named(decision);
}

int authorize(struct authorization *auth, const struct ruling *ruling, unsigned how) {
    const struct decision *deciding = &ruling->deciding;
    if (deciding->action == ACTION_ALLOW) {
        if ((how & AUTHORIZE_LOG_USE) && deciding->surface) {
            authorize_note(auth, &(struct notice){.decision = *deciding});
        }
        return 0;
    }
    bool quiet = (how & AUTHORIZE_QUIETLY) || is_agent_reading_again(auth, deciding);
    if (deciding->action == ACTION_DENY || (quiet && !authorize_is_approved(auth, ruling))) {
        bool asks = deciding->action == ACTION_ASK;
        note_decision(auth, (struct notice){.decision = *deciding,
                                            .refused = true,
                                            .quiet = quiet,
                                            .answer = asks ? "quiet" : NULL,
                                            .outcome = asks ? "programs usually do without it" : NULL});
        return -EACCES;
    }
    const struct question question = question_of(ruling);
    struct answer answer = {0};
    if (prompter_recall(auth->plan->prompter, &question, &answer)) {
        return apply_answer(auth, &question, &answer);
    }
    /* Under a catch-all there would be nothing left to search. */
    if ((how & AUTHORIZE_AS_SEARCH) && !same_text(deciding->pattern, "*")) {
        note_decision(auth, (struct notice){.decision = *deciding,
                                            .refused = true,
                                            .answer = "quiet",
                                            .outcome = "a search skips it unless it is named"});
        return -EACCES;
    }
    for (size_t i = 0; i < ruling->ask_count && auth->ask_count < MAX_ASKS; i++) {
        ARENA_PUSH(auth->arena, auth->asks, auth->ask_count, ruling->asks[i]);
    }
    return NEEDS_PROMPT;
}

int authorize_ask(struct authorization *auth) {
    const struct program *program = caller_program(&auth->caller);
    pid_t pid = caller_pid(&auth->caller);
    AUTO_FD int gone = (int)syscall(SYS_pidfd_open, pid, 0);
    struct question question = {.asks = auth->asks, .count = auth->ask_count, .pid = pid, .gone_fd = gone};
    /* For an exec, the prompt shows the program that is to start rather than the one that starts it. */
    if (auth->exec) {
        question.program = auth->exec->value;
        question.argv = auth->exec->argv;
    } else if (program) {
        question.program = program->lineage.file;
        question.argv = program->lineage.argv;
    }
    struct answer answer = {0};
    prompter_ask(auth->plan->prompter, &question, &answer);
    auth->asks = NULL;
    auth->ask_count = 0;
    return apply_answer(auth, &question, &answer);
}

int authorize_worse(int first, int second) {
    return first == 0 || (first == NEEDS_PROMPT && second != 0) ? second : first;
}

bool authorize_goes_on(int result) {
    return result == 0 || result == NEEDS_PROMPT;
}
