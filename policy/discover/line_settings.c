#include "policy/discover/line_settings.h"

#include <string.h>

#include "policy/base/text.h"

struct commands {
    struct arena *arena;
    const char **items;
    size_t count;
};

static void add(struct commands *commands, const char *command) {
    ARENA_PUSH(commands->arena, commands->items, commands->count, command);
}

/* Reads the quoted string at *cursor, with one quote or three at each end, and moves past it. */
static const char *take_string(struct arena *arena, const char **cursor) {
    const char *at = *cursor;
    size_t quotes = at[1] == at[0] && at[2] == at[0] ? 3 : 1;
    struct text text = {0};
    for (at += quotes; *at && strncmp(at, *cursor, quotes) != 0; at++) {
        bool is_escape = **cursor == '"' && at[0] == '\\' && at[1];
        at += is_escape;
        text_add_bytes(&text, is_escape && *at == 'n' ? "\n" : at, *at != '\r');
    }
    *cursor = *at ? at + quotes : at;
    const char *string = arena_strdup(arena, text_string(&text));
    text_free(&text);
    return string;
}

/* Returns the items of a list in brackets as words. */
static const char *take_list(struct commands *commands, const char **cursor) {
    struct text words = {0};
    while (*(*cursor += strspn(*cursor, "[, \t\r\n")) && **cursor != ']') {
        const char *start = *cursor;
        if (*start == '#') {
            *cursor = strchrnul(start, '\n');
            continue;
        }
        *cursor += strchr("\"'", *start) ? 0 : strcspn(start, ",]\r\n");
        const char *item = *cursor == start
                               ? take_string(commands->arena, cursor)
                               : arena_strndup(commands->arena, start, (size_t)(*cursor - start));
        if (strchr(item, ' ')) {
            add(commands, item);
        }
        text_add(&words, " ");
        text_add_quoted(&words, item);
    }
    const char *joined = arena_strdup(commands->arena, text_string(&words));
    text_free(&words);
    return joined;
}

/* YAML's unquoted value: the rest of the line, and the lines after it that are indented more than its key. */
static const char *take_block(struct arena *arena, const char **cursor, size_t indent) {
    struct text text = {0};
    const char *separator = **cursor == '|' ? "\n" : " ";
    const char *line = **cursor == '|' || **cursor == '>' ? strchrnul(*cursor, '\n') : *cursor;
    for (;; line = *cursor + 1) {
        line += strspn(line, " ");
        line += starts_with(line, "- ") ? 2 : 0;
        text_add_bytes(&text, line, strcspn(line, "\r\n"));
        text_add(&text, separator);
        *cursor = strchrnul(line, '\n');
        size_t next = **cursor ? strspn(*cursor + 1, " ") : 0;
        if (!**cursor || (next <= indent && !strchr("\r\n", (*cursor)[1 + next]))) {
            break;
        }
    }
    const char *block = arena_strdup(arena, text_string(&text));
    text_free(&text);
    return block;
}

static const char *take_value(struct commands *commands, const char **cursor, size_t indent) {
    *cursor += strspn(*cursor, " \t");
    if (**cursor == '"' || **cursor == '\'') {
        return take_string(commands->arena, cursor);
    }
    return **cursor == '[' ? take_list(commands, cursor) : take_block(commands->arena, cursor, indent);
}

const char *const *line_settings_commands(struct arena *arena, const char *text, const char *keys) {
    struct commands commands = {.arena = arena};
    const char *program = "launcher"; /* for `args` that come before their command */
    /* A key starts a line or, in an inline table, follows a brace or a comma. */
    for (const char *line = text, *at = text; *at;) {
        at += strspn(at, " \t-");
        size_t indent = (size_t)(at - line);
        const char *key = arena_strndup(arena, at, strcspn(at, " \t:={,#\n"));
        at += strlen(key);
        at += strspn(at, " \t");
        if ((*at == ':' || *at == '=') && (word_in(key, keys) || strcmp(key, "args") == 0) &&
            at[1 + strspn(at + 1, " \t")] != '{') {
            at++;
            const char *value = take_value(&commands, &at, indent);
            bool is_args = !word_in(key, keys);
            add(&commands, is_args ? arena_printf(arena, "%s %s", program, value) : value);
            program = is_args ? "launcher" : value;
        }
        at += strcspn(at, "{,#\n");
        at = *at == '#' ? strchrnul(at, '\n') : at;
        line = *at == '\n' ? at + 1 : line;
        at += *at != '\0';
    }
    add(&commands, NULL);
    return commands.items;
}
