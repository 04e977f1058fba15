/* The answers given so far. It is not thread-safe. */
#pragma once

#include "policy/base/table.h"
#include "supervisor/prompt/prompt.h"

/* A zeroed memory is empty, and keeps only "session" and "always" answers. */
struct memory {
    bool keeps_once; /* also keep every other answer, as a run does */
    struct arena arena;
    struct table once;
    struct kept_grant *grants;
    size_t grant_count;
    struct decision *trees;
    size_t tree_count;
};

/*
 * Marks the asks that are approved as settled. Returns true, with `reply`, if that settles all of them, or
 * if one was refused before; `*ret_refused` is then its index.
 */
bool memory_recall(const struct memory *memory, struct prompt *prompt, struct reply *reply,
                   size_t *ret_refused);
void memory_keep(struct memory *memory, const struct prompt *prompt, const struct reply *reply);
void memory_free(struct memory *memory);
