/* Finds the file that a caller's path names, as the kernel would have for that caller. */
#pragma once

#include "policy/decide/files/git_facts.h"
#include "supervisor/monitor/call/call.h"

/* Its handles belong to the call. */
struct target {
    const char *real;   /* NULL for "/" and names that end in "." or "..", on which entry calls only fail */
    const char *called; /* the absolute name as given, if a symlink made it differ */
    bool exists;
    struct statx info; /* if it exists */
    bool may_ignore_case;
    bool by_descriptor; /* it was reached through one that the caller holds */
    bool held_readable; /* which is open for reading; known only for a removed file */
    bool removed;
    enum git_effect git_effect; /* of a write to it, where the handler knows more than the call tells */
    bool through_links;
    bool as_settings_copy; /* the caller is to get a copy without credentials */
    int fd;                /* a handle on the file, or -1 */
    int parent;            /* a handle on its folder, or -1 */
    const char *name;      /* in that folder, with any final slashes */
};

enum {
    RESOLVE_FOLLOW = 1 << 0,   /* a final symlink */
    RESOLVE_EMPTY = 1 << 1,    /* an empty path names the descriptor */
    RESOLVE_CREATING = 1 << 2, /* a missing last name is no error: it yields the parent and the name */
};

/* Yields `fd`. `limits` are the RESOLVE_ flags of openat2. Both return 0 or -errno. */
int resolve_file(struct call *call, struct operand *operand, unsigned how, uint64_t limits,
                 struct target *ret_target);
/* Yields `parent` and `name`, and never follows the name. */
int resolve_entry(struct call *call, struct operand *operand, uint64_t limits, struct target *ret_target);
/* The `how` for a call that takes AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH. */
unsigned resolve_how(unsigned at_flags);
