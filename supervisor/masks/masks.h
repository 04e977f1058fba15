/* Masks the secrets in what goes to a model. Time grows in step with the text. */
#pragma once

#include "policy/base/text.h"
#include "policy/config/policy.h"
#include "policy/rules/ruling.h"
#include "supervisor/masks/known.h"

/* It has no quote, space or backslash, so JSON and shell words stay whole. */
#define MODEL_MASK_WORD "permwrap:masked"
#define MODEL_MASK "[" MODEL_MASK_WORD "]"
#define MODEL_MASK_ADVICE                                                                                    \
    "that mask hides a secret from you, and must not take its place in a file. Edit around that "            \
    "line, or let a command copy the real value, as in \"$NAME\""

/* What the earlier parts of a text say about the next. A zeroed one is for its start. */
struct mask_context {
    bool is_in_protected_diff;
    bool has_hunk;
    size_t margin;    /* what stands before each of that diff's lines, such as the graph of `git log` */
    size_t key_reach; /* for how many more bytes base64 is part of a private key */
};

struct masks {
    const struct policy *policy; /* or NULL, for which no file is protected */
    struct known_values known;
    size_t file_bytes;
    struct arena scratch;
};

/* Learns the secrets in the project's protected files, in our environment, and in another, which may be NULL.
 */
struct masks *masks_load(const struct policy *policy, const char *const *environment);
/* Adds those of one more protected file. `text` may be NULL. */
void masks_learn_file(struct masks *masks, const char *path, const char *text);
void masks_free(struct masks *masks);
/* Adds the refusal of a command or tool call that could write a mask into a file. */
void masks_refuse_call(struct arena *arena, struct ruling *ruling);

/*
 * If the text holds a secret, adds it to `masked` with masks in their place, and returns true. It may hold
 * NULs, and a NUL must follow it. A secret that is split between two calls is not found.
 */
bool masks_apply(struct masks *masks, struct mask_context *context, struct piece text, struct text *masked);
