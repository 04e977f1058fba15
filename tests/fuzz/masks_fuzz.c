/* The first half of the input is a protected file, and all of it a command's output. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "supervisor/masks/stream.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct masks *masks = must_realloc(NULL, sizeof *masks);
    *masks = (struct masks){0};
    struct text file = {0};
    text_add_bytes(&file, (const char *)data, size / 2);
    known_add_file(&masks->known, text_string(&file));
    known_add_lone_word(&masks->known, text_string(&file));
    known_add_environment(&masks->known, (const char *[]){text_string(&file), NULL});
    struct mask_stream stream = {0};
    struct text masked = {0};
    text_add_bytes(&stream.held, (const char *)data, size);
    for (enum release what = RELEASE_LINES; what <= RELEASE_ALL; what++) {
        mask_stream_release(masks, &stream, what, &masked);
    }
    if (stream.held.length || (!strstr(text_string(&masked), MODEL_MASK) && !memchr(data, 0, size) &&
                               (masked.length != size || memcmp(text_string(&masked), data, size) != 0))) {
        abort();
    }
    text_free(&file);
    text_free(&masked);
    text_free(&stream.held);
    masks_free(masks);
    return 0;
}
