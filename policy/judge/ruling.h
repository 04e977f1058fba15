/* What the policy answers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "policy/base/arena.h"

/* Strictest first, so that zero denies. */
enum action { ACTION_DENY, ACTION_ASK, ACTION_ALLOW };

/* Bits. A request may combine read and write; a decision has one bit, or none for a tool or a skill. */
enum { ACCESS_READ = 1, ACCESS_WRITE = 2, ACCESS_EXEC = 4, ACCESS_CONNECT = 8 };

/* One surface's answer about one value. Its strings belong to the policy, the request or the arena. */
struct decision {
    enum action action;
    unsigned access;
    const char *surface; /* without _read or _write */
    const char *value;   /* a real path, a command's text, host:port, a target or a name */
    const char *pattern; /* as written; NULL when the default decided */
    const char *origin;
    const char *file;   /* where the rule is written, or NULL */
    const char *reason; /* or NULL */
    int line;           /* in `file`, or 0 */
    /* When the judge traces: the strongest rule that also matched but lost, which links to the next. */
    const struct decision *overrode;
};

/* The answer to a whole request. RULING_EMPTY allows; adding decisions only makes it stricter. */
struct ruling {
    struct decision deciding; /* the strictest, and on a tie the first that is not imposed */
    struct decision *asks;    /* every ask: all must be approved */
    size_t ask_count;
    /* With keep_all set beforehand, every decision is also listed here, for explanations. */
    bool keep_all;
    struct decision *all;
    size_t all_count;
};

#define RULING_EMPTY ((struct ruling){.deciding.action = ACTION_ALLOW})

/* Whether a guard or a floor decided, rather than the user's policy. Only an exact approval answers it. */
bool decision_is_imposed(const struct decision *decision);

void ruling_add(struct ruling *ruling, struct arena *arena, const struct decision *decision);

const char *action_name(enum action action);
/* "read", "write", "exec", "connect", or NULL for no access. */
const char *access_name(unsigned access);
/* The inverse; 0 for NULL or an unknown name. */
unsigned access_from_name(const char *name);
