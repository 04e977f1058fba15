#include "supervisor/context/file_url.h"

#include <ctype.h>
#include <stdlib.h>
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
    if (!starts_with(text, SCHEME "/")) {
        return text;
    }
    char *path = arena_alloc(arena, strlen(text));
    char *end = path;
    for (text += strlen(SCHEME); *text; end++) {
        bool is_escape = *text == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
        *end = (char)(is_escape ? strtol((char[]){text[1], text[2], '\0'}, NULL, 16) : *text);
        text += is_escape ? 3 : 1;
    }
    return path;
}
