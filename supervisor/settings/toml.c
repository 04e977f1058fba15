/* TOML, as far as is needed to find each key and the end of its value. */
#include <string.h>

#include "supervisor/settings/filter.h"

enum { MAX_DEPTH = 16 };

struct reader {
    struct settings_filter *filter;
    const char *at;
    bool failed;
};

static void skip_space(struct reader *reader) {
    while (*(reader->at += strspn(reader->at, " \t\r\n")) == '#') {
        reader->at = strchrnul(reader->at, '\n');
    }
}

static void skip_string(struct reader *reader) {
    const char *at = reader->at;
    const char *quote = at;
    size_t width = at[1] == at[0] && at[2] == at[0] ? 3 : 1;
    for (at += width; *at && strncmp(at, quote, width) != 0; at++) {
        at += *quote == '"' && *at == '\\' && at[1];
    }
    reader->failed |= !*at;
    reader->at = *at ? at + width : at;
}

/* Takes the text before the first of `ends` that is in no string. */
static const char *take_until(struct reader *reader, const char *ends) {
    const char *start = reader->at;
    while (*reader->at && !strchr(ends, *reader->at)) {
        if (strchr("\"'", *reader->at)) {
            skip_string(reader);
        } else {
            reader->at++;
        }
    }
    struct arena *arena = reader->filter->arena;
    const char *taken = trimmed(arena, arena_strndup(arena, start, (size_t)(reader->at - start)));
    reader->failed |= !taken;
    return taken ? taken : "";
}

static bool copy_pair(struct reader *reader, struct text *text, int depth);

/* Each of these adds to `text` and returns true, or adds nothing. */
static bool copy_value(struct reader *reader, struct text *text, const char *key, int depth) {
    char opening = *reader->at;
    if (opening != '[' && opening != '{') {
        const char *kept = filter_value(reader->filter, NULL, key, take_until(reader, ",]}#\n"));
        text_add(text, kept ? kept : "");
        return kept != NULL;
    }
    char closing = opening == '[' ? ']' : '}';
    reader->failed |= depth == MAX_DEPTH;
    struct text items = {0};
    const char *outer = reader->filter->section;
    reader->filter->section = opening == '{' ? arena_strdup(reader->filter->arena, key) : outer;
    reader->at++;
    for (skip_space(reader); !reader->failed && *reader->at != closing; skip_space(reader)) {
        struct text item = {0};
        if (opening == '[' ? copy_value(reader, &item, key, depth + 1)
                           : copy_pair(reader, &item, depth + 1)) {
            text_addf(&items, "%s%s", items.length ? ", " : "", text_string(&item));
        }
        text_free(&item);
        skip_space(reader);
        reader->at += *reader->at == ',';
    }
    reader->filter->section = outer;
    bool is_kept = !reader->failed && filter_name(reader->filter, key);
    reader->at += !reader->failed;
    if (is_kept) {
        text_addf(text, "%c%s%c", opening, text_string(&items), closing);
    }
    text_free(&items);
    return is_kept;
}

static bool copy_pair(struct reader *reader, struct text *text, int depth) {
    const char *key = take_until(reader, "=\n");
    if (*reader->at != '=') {
        reader->failed = true;
        return false;
    }
    reader->at += 1 + strspn(reader->at + 1, " \t");
    struct text value = {0};
    bool is_kept = copy_value(reader, &value, key, depth) && !reader->failed;
    if (is_kept) {
        text_addf(text, "%s = %s", key, text_string(&value));
    }
    text_free(&value);
    return is_kept;
}

void copy_toml(struct settings_filter *filter, const char *text) {
    struct reader reader = {filter, text, false};
    bool is_open = true;
    for (skip_space(&reader); *reader.at && !reader.failed; skip_space(&reader)) {
        struct text line = {0};
        if (*reader.at == '[') {
            const char *header = take_until(&reader, "#\n");
            filter->section = filter->outermost = header;
            is_open = filter_name(filter, header) && !reader.failed;
            text_add(&line, header);
        } else {
            copy_pair(&reader, &line, 0);
        }
        if (is_open && line.length) {
            text_addf(&filter->output, "%s\n", line.data);
        }
        text_free(&line);
    }
    if (reader.failed) {
        filter_skip(filter);
    }
}
