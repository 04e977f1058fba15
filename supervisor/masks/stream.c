#include "supervisor/masks/stream.h"

#include <ctype.h>
#include <string.h>

/* The length up to the last of `ends`, or a NUL; 0 if there is none. */
static size_t through_last(const struct text *held, const char *ends) {
    size_t length = held->length;
    while (length && !strchr(ends, held->data[length - 1])) {
        length--;
    }
    return length;
}

static size_t releasable(const struct text *held, enum release what) {
    size_t length =
        what == RELEASE_ALL ? held->length : through_last(held, what == RELEASE_LINES ? "\r\n" : "\r\n\t ");
    if (held->length - length > LONGEST_HELD) {
        length = through_last(held, "\r\n\t ,{}<>");
        return held->length - length > LONGEST_HELD ? held->length : length;
    }
    /* A row of dots is no secret. */
    bool is_word = what != RELEASE_WORDS;
    for (size_t i = length; i < held->length && !is_word; i++) {
        is_word = isalnum((unsigned char)held->data[i]);
    }
    return is_word ? length : held->length;
}

void mask_stream_release(struct masks *masks, struct mask_stream *stream, enum release what,
                         struct text *masked) {
    struct text *held = &stream->held;
    size_t length = releasable(held, what);
    if (!length) {
        return;
    }
    char next = held->data[length];
    held->data[length] = '\0';
    if (!masks_apply(masks, &stream->context, (struct piece){held->data, length}, masked)) {
        text_add_bytes(masked, held->data, length);
    }
    held->data[length] = next;
    held->length -= length;
    memmove(held->data, held->data + length, held->length + 1);
}
