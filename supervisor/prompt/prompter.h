/* Gets a run's asks answered, from its cache or by a human. Threads may share it. */
#pragma once

#include <sys/types.h>

#include "policy/decide/judge/judge.h"
#include "supervisor/audit/write/audit.h"
#include "supervisor/context/options.h"
#include "supervisor/prompt/prompt.h"

struct prompter;

struct question {
    const struct decision *asks;
    size_t count;
    const char *program;     /* the real path of the program now asking, or NULL */
    const char *const *argv; /* its arguments, or NULL */
    pid_t pid;               /* 0 if the command has not started yet */
    int gone_fd;             /* becomes readable when the answer is no longer needed, or -1 */
};

struct answer {
    bool allowed;
    enum reply_kind kind;
    size_t refused;    /* the index of an ask that was refused */
    char outcome[640]; /* for explain_refusal */
};

/* Does no I/O: most runs never ask. `command` is the typed text. Everything must outlive the prompter. */
struct prompter *prompter_new(const struct policy *policy, const struct options *options, struct audit *audit,
                              const char *command);
/* Makes prompts expire after `ms`, if the policy would wait longer. */
void prompter_limit_wait(struct prompter *prompter, long ms);
enum prompter_role {
    PROMPTER_FOR_COMMAND,
    PROMPTER_FOR_SEARCH, /* may read what the user has just let a confined agent's tool read */
    PROMPTER_FOR_AGENT,  /* may do all that such a tool may, and answers for one action wear off */
};
void prompter_set_role(struct prompter *prompter, enum prompter_role role);
/* Answers from what this run already knows, without waiting. False if someone must be asked. */
bool prompter_recall(struct prompter *prompter, const struct question *question, struct answer *answer);
/* Recalls, or else waits for an answer and remembers and logs it. Equal questions share one prompt. */
void prompter_ask(struct prompter *prompter, const struct question *question, struct answer *answer);
/* How long the run has had a prompt open so far, the present one included. */
long prompter_waited_ms(struct prompter *prompter);
/* Ends any open prompt as a refusal, restores the terminal, and uses it no more. */
void prompter_leave_terminal(struct prompter *prompter);
/* For a run that was killed: withdraws the open prompts and all later ones, which ends their askers. */
void prompter_shut_down(struct prompter *prompter);
void prompter_free(struct prompter *prompter);
