/* The answers that a run or a session has been given so far. Not thread-safe. */
#pragma once

#include "policy/base/table.h"
#include "supervisor/prompt/prompt.h"

/*
 * A zeroed cache is empty, and keeps only "session" and "always" answers. With `keeps_once` it also keeps
 * refusals and one-time approvals: by ask_key in `once`, for typed folders in `trees`, and for whole units in
 * `grants`.
 */
struct answer_cache {
    bool keeps_once; /* set for a run, clear for a session */
    struct arena arena;
    struct table once;
    const char **answered; /* the paths that a human was asked about */
    size_t answered_count;
    struct kept_grant *grants;
    size_t grant_count;
    struct decision *trees;
    size_t tree_count;
    const struct reply *rest; /* the answer for the rest of the run, or NULL */
};

/*
 * Sets `covered` on each ask that an earlier answer approves. Returns true, with `reply`, if that covers all
 * of them, or if one was refused before; `*ret_refused` is then its index.
 */
bool answer_cache_find(const struct answer_cache *cache, struct prompt *prompt, struct reply *reply,
                       size_t *ret_refused);
/* Whether the run has been given an answer about something in this unit. */
bool answer_cache_knows_unit(const struct answer_cache *cache, const struct unit *unit);
void answer_cache_add(struct answer_cache *cache, const struct prompt *prompt, const struct reply *reply);
void answer_cache_free(struct answer_cache *cache);
