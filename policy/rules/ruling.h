/* What the policy answers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "policy/base/arena.h"
#include "policy/rules/file_change.h"

/* Strictest first, so that zero denies. */
enum action { ACTION_DENY, ACTION_ASK, ACTION_ALLOW };

/* Bits. A request may combine read and write; a decision has one bit, or none for a tool or a skill. */
enum { ACCESS_READ = 1, ACCESS_WRITE = 2, ACCESS_EXEC = 4, ACCESS_CONNECT = 8 };

/* Where a decision comes from. */
enum origin {
    ORIGIN_NONE, /* no rule applies */
    /* The scopes of a policy, weakest first. */
    ORIGIN_STARTER,
    ORIGIN_GLOBAL,
    ORIGIN_USER,
    ORIGIN_PROJECT,
    ORIGIN_AGENT,
    ORIGIN_PROJECT_AGENT,
    ORIGIN_OPTION,
    /* The rest are in no file of the user's. */
    ORIGIN_BUILTIN,      /* the default when no scope sets one, and the asks about unreadable shell text */
    ORIGIN_MCP_BASELINE, /* the allows that pi-permission-system derives for listing MCP tools */
    ORIGIN_YOLO,         /* an ask that yoloMode turned into an allow */
    ORIGIN_APPROVAL,     /* an ask that a saved approval turned into an allow */
    ORIGIN_GUARD,
};

/* The surfaces that code has to tell apart. A surface's name is free text, since any tool can have one. */
enum surface_kind { KIND_OTHER, KIND_PATH, KIND_EXTERNAL, KIND_BASH, KIND_SYSTEM, KIND_NEED };

#define PATH_SURFACE "path"
#define EXTERNAL_SURFACE "external_directory"
/* For refusals that no rule is behind, such as that of a mount. */
#define SYSTEM_SURFACE "system"
/* For approvals only: the pattern is the name of a known need. */
#define NEED_SURFACE "need"

/* One surface's answer about one value. Its strings belong to the policy, the request or the arena. */
struct decision {
    enum action action;
    unsigned access;
    const char *surface; /* without _read or _write */
    const char *value;   /* a real path, a command's text, host:port, a target or a name */
    const char *pattern; /* as written; NULL when the default decided */
    enum origin origin;
    const char *file;   /* where the rule is written, or NULL */
    const char *reason; /* or NULL */
    int line;           /* in `file`, or 0 */
    enum file_change change;
    bool is_once_only; /* of an ask: no approval covers it, so the user is asked each time */
    const char *need;  /* for an ask: the name of the known need that the path is part of, or NULL */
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

/* For `permwrap outside`. */
#define OUTSIDE_SURFACE "outside"
#define OUTSIDE_LASTING "leaving the sandbox"

/* The guard's pattern for a write to a git config whose new content is not known. */
#define ANY_GIT_SETTING "any setting of git's"

#define RULING_EMPTY ((struct ruling){.deciding.action = ACTION_ALLOW})

/* Whether a guard or a floor decided, rather than the user's policy. Only an exact approval answers it. */
bool decision_is_imposed(const struct decision *decision);
/* Whether it is the guard's answer to `permwrap outside`. */
bool decision_is_outside(const struct decision *decision);

/* Whether only the default or a catch-all of `external_directory` decided, and no rule that names a path. */
bool decision_is_external_catch_all(const struct decision *decision);
/* A refusal that no rule is behind and none can lift. `what` and `why` complete "refused WHAT: WHY". */
struct decision system_refusal(const char *what, unsigned access, const char *why);
/* Whether one rule made both decisions. */
bool same_rule(const struct decision *one, const struct decision *other);
void ruling_add(struct ruling *ruling, struct arena *arena, const struct decision *decision);

const char *action_name(enum action action);
/* "read", "write", "exec", "connect", or NULL for no access. */
const char *access_name(unsigned access);
/* The inverse; 0 for NULL or an unknown name. */
unsigned access_from_name(const char *name);
/* Whether it is permwrap's own: a guard, the starter, or a config that pi-permission-system does not read. */
bool origin_is_own(enum origin origin);
/* The name in logs and in JSON, or NULL for ORIGIN_NONE. */
const char *origin_name(enum origin origin);
/* The inverse; ORIGIN_NONE for NULL or an unknown name. */
enum origin origin_from_name(const char *name);
/* `surface` may be NULL. */
enum surface_kind surface_kind(const char *surface);
