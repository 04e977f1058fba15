/* The formats that have one setting to a line: INI files and their like, and YAML. */
#include <ctype.h>
#include <string.h>

#include "supervisor/settings/filter.h"

enum { MAX_DEPTH = 16 };

/* Takes a line off the text, without its comment and the white space at its end. NULL at the end. */
static char *next_line(struct arena *arena, const char **text) {
    char *line = next_field(arena, text, '\n');
    if (!line) {
        return NULL;
    }
    size_t length = 0;
    for (char quote = 0; line[length]; length++) {
        char letter = line[length];
        if (!quote && strchr("#;", letter) && (length == 0 || isblank((unsigned char)line[length - 1]))) {
            break;
        }
        if (letter == quote || (!quote && strchr("\"'", letter))) {
            quote = (char)(quote ? 0 : letter);
        }
    }
    while (length > 0 && isspace((unsigned char)line[length - 1])) {
        length--;
    }
    line[length] = '\0';
    return line;
}

static size_t indent_of(const char *line) {
    return strspn(line, " \t");
}

/* A value goes on after a backslash, and in pip's files on lines that are indented further and set no key. */
static const char *with_continuations(struct arena *arena, const char *line, const char **text) {
    struct text whole = {0};
    text_add(&whole, line);
    for (;;) {
        const char *rest = *text;
        const char *next = next_line(arena, &rest);
        bool is_escaped = whole.data[whole.length - 1] == '\\';
        size_t indent = next ? indent_of(next) : 0;
        if (!next || !(is_escaped ||
                       (indent > indent_of(line) && next[indent + strcspn(next + indent, "=:")] != '='))) {
            break;
        }
        text_addf(&whole, "\n%s", next);
        *text = rest;
    }
    line = arena_strdup(arena, whole.data);
    text_free(&whole);
    return line;
}

/* npm's keys have colons in them: //host/:_authToken and @scope:registry. */
static size_t key_length(const char *key) {
    if (key[0] == '"') {
        const char *end = strchr(key + 1, '"');
        return end ? (size_t)(end - key) + 1 : strlen(key);
    }
    return strcspn(key, strchr("/@", key[0]) ? "= \t\n" : "=: \t\n");
}

void copy_lines(struct settings_filter *filter, const char *text) {
    struct arena *arena = filter->arena;
    for (const char *line; (line = next_line(arena, &text));) {
        size_t start = indent_of(line);
        if (!line[start] || line[start] == '!') {
            continue;
        }
        if (line[start] == '[' && ends_with(line, "]")) {
            filter->section = filter->outermost = line + start;
            text_addf(&filter->output, "%s\n", filter_name(filter, line + start) ? line : "[withheld]");
            continue;
        }
        line = with_continuations(arena, line, &text);
        size_t length = key_length(line + start);
        const char *value = line + start + length;
        value += indent_of(value);
        value += *value == '=' || *value == ':';
        value += indent_of(value);
        const char *kept = filter_value(filter, NULL, arena_strndup(arena, line + start, length), value);
        if (kept) {
            text_addf(&filter->output, "%.*s%s\n", (int)(value - line), line, kept);
        }
    }
}

/* The keys that a line of YAML lies below. */
struct outline {
    struct {
        const char *line; /* until it is written, which waits for a value: Yarn refuses a key with none */
        const char *name; /* without quotes */
        size_t indent;
        bool is_open;
    } keys[MAX_DEPTH];
    size_t depth;
};

static void add_yaml_line(struct settings_filter *filter, struct outline *outline, const char *line,
                          size_t length, const char *value) {
    for (size_t i = 0; i < outline->depth; i++) {
        if (outline->keys[i].line) {
            text_addf(&filter->output, "%s\n", outline->keys[i].line);
            outline->keys[i].line = NULL;
        }
    }
    text_addf(&filter->output, "%.*s%s\n", (int)length, line, value);
}

/* A mapping on one line is copied only if none of its words could be a credential's key. */
static bool is_plain_flow(struct settings_filter *filter, const char *value) {
    for (size_t length; *value; value += length + (value[length] != '\0')) {
        length = strcspn(value, "{}[],: \"'");
        if (!filter_name(filter, arena_strndup(filter->arena, value, length))) {
            return false;
        }
    }
    return true;
}

static void copy_yaml_line(struct settings_filter *filter, struct outline *outline, const char *line,
                           size_t indent) {
    const char *key = line + indent + (starts_with(line + indent, "- ") ? 2 : 0);
    const char *colon = strstr(key, ": ");
    colon = !colon && ends_with(key, ":") ? strrchr(key, ':') : colon;
    const char *name = colon ? arena_strndup(filter->arena, key, (size_t)(colon - key)) : "item";
    const char *value = colon ? colon + 1 + indent_of(colon + 1) : key;
    bool is_parent = !value[0] || strchr("|>", value[0]);
    const char *kept = NULL;
    filter->section = outline->depth ? outline->keys[outline->depth - 1].name : NULL;
    filter->outermost = outline->depth ? outline->keys[0].name : NULL;
    if (!is_parent && (colon || outline->depth > 0) &&
        (!strchr(key, '{') || strstr(key, "${") == strchr(key, '{') - 1 || is_plain_flow(filter, key))) {
        kept = filter_value(filter, NULL, name, value);
    } else if (!is_parent) {
        filter_skip(filter);
    }
    if (kept) {
        add_yaml_line(filter, outline, line, (size_t)(value - line), kept);
    }
    /* What is indented below a value that was left out is more of that value. */
    bool is_open = is_parent ? filter_name(filter, name) : kept != NULL;
    outline->keys[outline->depth].line = is_parent ? line : NULL;
    outline->keys[outline->depth].name = filter_unquoted(filter->arena, name);
    outline->keys[outline->depth].indent = (size_t)(key - line);
    outline->keys[outline->depth].is_open = is_open && outline->depth + 1 < MAX_DEPTH;
    outline->depth++;
}

void copy_yaml(struct settings_filter *filter, const char *text) {
    struct outline outline = {0};
    for (const char *line; (line = next_line(filter->arena, &text));) {
        size_t indent = indent_of(line);
        if (!line[indent] || same_text(line, "---")) {
            continue;
        }
        /* A list may start in the column of its key. */
        size_t column = indent + (starts_with(line + indent, "- ") ? 2 : 0);
        while (outline.depth > 0 && outline.keys[outline.depth - 1].indent >= column) {
            outline.depth--;
        }
        if (outline.depth == 0 || outline.keys[outline.depth - 1].is_open) {
            copy_yaml_line(filter, &outline, line, indent);
        }
    }
}
