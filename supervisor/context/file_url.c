#include "supervisor/context/file_url.h"

#include <ctype.h>
#include <string.h>

#include "policy/base/text.h"

#define SCHEME "file://"

const char *file_url_if_needed(struct arena *arena, const char *path) {
    if (text_is_utf8(path)) {
        return path;
    }
    struct text url = {0};
    text_add(&url, SCHEME);
    for (; *path; path++) {
        text_addf(&url, isascii(*path) && *path != '%' ? "%c" : "%%%02X", (unsigned char)*path);
    }
    const char *kept = arena_strdup(arena, url.data);
    text_free(&url);
    return kept;
}

const char *file_url_decode(struct arena *arena, const char *text) {
    return starts_with(text, SCHEME "/") ? percent_decoded(arena, text + strlen(SCHEME)) : text;
}
