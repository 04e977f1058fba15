/*
 * Masks a text that arrives in parts, which may end in the middle of a secret. What is held back depends on
 * where lines and words end, never on the secrets: that would let a model guess one byte by byte.
 */
#pragma once

#include "supervisor/masks/masks.h"

enum { LONGEST_HELD = 64 << 10 };

/* A zeroed one is at its start. */
struct mask_stream {
    struct mask_context context;
    struct text held;
};

enum release { RELEASE_LINES, RELEASE_WORDS, RELEASE_ALL };

/* Moves the whole lines, the whole words or all of `held` to the end of `masked`. */
void mask_stream_release(struct masks *masks, struct mask_stream *stream, enum release what,
                         struct text *masked);
