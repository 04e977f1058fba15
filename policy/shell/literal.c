#include "policy/shell/literal.h"

#include <string.h>

#include "policy/base/text.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./:,@%"

/* Returns what follows the closing quote, or NULL if the string is open or expands something. */
static const char *read_double_quoted(const char *at, struct text *word) {
    for (; *at != '"'; at++) {
        if (!*at || strchr("$`", *at) || starts_with(at, "\\\n")) {
            return NULL;
        }
        at += at[0] == '\\' && at[1] && strchr("$`\"\\", at[1]);
        text_add_bytes(word, at, 1);
    }
    return at + 1;
}

const char *literal_next_word(struct arena *arena, const char **cursor) {
    struct text word = {0};
    const char *at = *cursor;
    while (at && *at && *at != ' ') {
        const char *end = *at == '\'' ? strchr(at + 1, '\'') : NULL;
        if (end) {
            text_add_bytes(&word, at + 1, (size_t)(end - at - 1));
            at = end + 1;
        } else if (*at == '"') {
            at = read_double_quoted(at + 1, &word);
        } else if ((*at == '\\' && at[1] && at[1] != '\n') || (*at & 0x80) || strchr(PLAIN, *at)) {
            at += *at == '\\';
            text_add_bytes(&word, at++, 1);
        } else {
            at = NULL;
        }
    }
    const char *literal = at && at > *cursor ? arena_strdup(arena, text_string(&word)) : NULL;
    *cursor = at ? at : "";
    text_free(&word);
    return literal;
}

const char *const *literal_words(struct arena *arena, const char *text) {
    const char **words = NULL;
    size_t count = 0;
    const char *at = trimmed(arena, text);
    for (; at && *at; at += strspn(at, " ")) {
        const char *word = literal_next_word(arena, &at);
        if (!word) {
            return NULL;
        }
        ARENA_PUSH(arena, words, count, word);
    }
    ARENA_PUSH(arena, words, count, NULL);
    return words;
}
