/*
 * Turns the policy's ruling into a yes or a no for one request of a wrapped process. An ask is answered from
 * what the run already knows, or else kept for a prompt. What the user or the log must hear is kept too, and
 * reported once the request is over.
 */
#pragma once

#include "supervisor/monitor/authorize/caller.h"
#include "supervisor/monitor/authorize/plan.h"

/* A result besides 0 and -errno: call authorize_ask, and judge the request again if that succeeds. */
enum { NEEDS_PROMPT = -5001 };

struct authorization {
    const struct run_plan *plan;
    struct arena *arena;
    struct caller caller;

    struct decision *asks; /* for the next prompt */
    size_t ask_count;
    struct notice *notices; /* not yet reported */
    size_t notice_count;
    struct audit_record *exec; /* if the request is an exec: its record, which takes the decision */
};

/* For a request from the thread `tid`. Pass its `caller` to caller_release when it is over. */
struct authorization authorization_for(const struct run_plan *plan, struct ancestry *ancestry,
                                       struct arena *arena, pid_t tid);
/* A judge for this request, which applies the `commands` scopes of the caller's programs. */
struct judge authorize_judge(struct authorization *auth);
/* The subcommand that the caller runs, or "". NULL if the caller is not an installed git. */
const char *authorize_git_subcommand(struct authorization *auth);

enum {
    AUTHORIZE_QUIETLY = 1 << 0,   /* never prompt, and name a refusal only if the command then fails */
    AUTHORIZE_LOG_USE = 1 << 1,   /* log it even if a rule allows it */
    AUTHORIZE_AS_SEARCH = 1 << 2, /* a search has come across the file: skip it rather than prompt */
};

/* Returns 0, -EACCES or NEEDS_PROMPT. `how` holds the flags above. */
int authorize(struct authorization *auth, const struct ruling *ruling, unsigned how);
/* Whether the ruling asks, and a human has already approved each of its asks. It keeps nothing. */
bool authorize_is_approved(const struct authorization *auth, const struct ruling *ruling);
/* Prompts for the asks that were kept, and blocks until the answer or the caller's death. 0 or -EACCES. */
int authorize_ask(struct authorization *auth);

/* The worse of two results of `authorize`: a failure, else NEEDS_PROMPT, else 0. */
int authorize_worse(int first, int second);
/* Whether such a result still leaves the request a chance. */
bool authorize_goes_on(int result);

void authorize_note(struct authorization *auth, const struct notice *notice);
/* Notes a refusal that no rule is behind. */
void authorize_refuse(struct authorization *auth, const char *what, const char *why, bool quiet);
/* Reports the notices after the first `kept`, and drops them. It may block on a full stderr. */
void authorize_report(struct authorization *auth, size_t kept);
