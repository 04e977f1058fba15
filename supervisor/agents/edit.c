#include "supervisor/agents/edit.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "policy/base/file.h"
#include "policy/base/text.h"
#include "policy/config/document.h"

#define BLANKS " \t\r\n"

/* A member of an object or an element of an array, as places in the text. */
struct item {
    const char *start; /* of the key, if there is one */
    const char *value;
    const char *end;
    const char *comma_before; /* or NULL */
};

/* The text is known to be valid JSON, so the functions that scan it check nothing. */
static const char *skip_space(const char *at) {
    for (;;) {
        if (isspace((unsigned char)*at) || (unsigned char)*at >= 0x80) {
            at++;
        } else if (starts_with(at, "//")) {
            at = strchrnul(at, '\n');
        } else if (starts_with(at, "/*")) {
            at = strstr(at + 2, "*/") + 2;
        } else {
            return at;
        }
    }
}

static const char *skip_value(const char *at) {
    for (int depth = 0;; at = skip_space(at)) {
        if (*at == '"') {
            for (at++; *at != '"'; at++) {
                at += *at == '\\';
            }
            at++;
        } else if (strchr("{}[],:", *at)) {
            depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
            at++;
        } else {
            at += strcspn(at, BLANKS ",:]}/\xC2");
        }
        if (depth == 0) {
            return at;
        }
    }
}

/* Moves `item`, which starts zeroed, to the next one in the container. Past the last it stays as it is. */
static bool next_item(const char *container, struct item *item) {
    const char *at = skip_space(item->end ? item->end : container + 1);
    const char *comma = *at == ',' ? at : NULL;
    at = comma ? skip_space(at + 1) : at;
    if (*at == '}' || *at == ']') {
        return false;
    }
    const char *value = *container == '{' ? skip_space(skip_space(skip_value(at)) + 1) : at;
    *item = (struct item){at, value, skip_value(value), comma};
    return true;
}

/* As in JavaScript, the last of a repeated key counts. */
static bool find_member(const char *container, const char *key, struct item *ret_item) {
    bool found = false;
    for (struct item item = {0}; *container == '{' && next_item(container, &item);) {
        if (starts_with(item.start + 1, key) && item.start[strlen(key) + 1] == '"') {
            *ret_item = item;
            found = true;
        }
    }
    return found;
}

/* Follows the keys as far as they go. */
struct place {
    struct item item;
    const char *container; /* of the item; NULL for the root */
    size_t depth;
};

static struct place locate(const struct settings_file *file, const char *const *keys) {
    const char *root = skip_space(file->text);
    struct place place = {.item = {root, root, skip_value(root), NULL}};
    for (const char *at = root; keys[place.depth] && find_member(at, keys[place.depth], &place.item);) {
        place.container = at;
        place.depth++;
        at = place.item.value;
    }
    return place;
}

static void splice(struct settings_file *file, const char *from, const char *to, const char *with) {
    file->text = arena_printf(file->arena, "%.*s%s%s", (int)(from - file->text), file->text, with, to);
}

static bool is_blank_inside(const char *container) {
    return strchr("{[", *container) && strchr("}]", container[1 + strspn(container + 1, BLANKS)]);
}

/* A line break, and the indentation of the line that `at` is on. */
static const char *break_like(const struct settings_file *file, const char *at) {
    const char *line = memrchr(file->text, '\n', (size_t)(at - file->text));
    line = line ? line + 1 : file->text;
    return arena_printf(file->arena, "%s%.*s", strstr(file->text, "\r\n") ? "\r\n" : "\n",
                        (int)strspn(line, " \t"), line);
}

static void append(struct settings_file *file, const char *container, const char *addition) {
    struct item last = {0};
    while (next_item(container, &last)) {
    }
    const char *outer = break_like(file, container);
    if (last.end) {
        bool own_line = memchr(container, '\n', (size_t)(last.start - container));
        const char *gap = own_line ? break_like(file, last.start) : " ";
        splice(file, last.end, last.end, arena_printf(file->arena, ",%s%s", gap, addition));
    } else if (is_blank_inside(container)) {
        splice(file, container + 1, skip_space(container + 1),
               arena_printf(file->arena, "%s  %s%s", outer, addition, outer));
    } else {
        splice(file, container + 1, container + 1, arena_printf(file->arena, "%s  %s", outer, addition));
    }
}

/* The inverse of append. Comments around the item stay. */
static void remove_item(struct settings_file *file, const char *container, const struct item *item) {
    size_t opening = (size_t)(container - file->text);
    const char *before = item->comma_before ? item->comma_before : container;
    bool commented = before + 1 + strspn(before + 1, BLANKS) != item->start;
    const char *from = commented ? item->start : before + 1;
    const char *after = skip_space(item->end);
    const char *comma = item->comma_before ? item->comma_before : *after == ',' ? after : NULL;
    if (!comma) {
        splice(file, from, item->end, "");
    } else if (comma < from) {
        splice(file, comma, item->end, arena_strndup(file->arena, comma + 1, (size_t)(from - comma - 1)));
    } else {
        splice(file, from, comma + 1, arena_strndup(file->arena, item->end, (size_t)(comma - item->end)));
    }
    container = file->text + opening;
    if (is_blank_inside(container)) {
        splice(file, container + 1, skip_space(container + 1), "");
    }
}

static const char *value_of(const struct settings_file *file, const struct item *item) {
    return arena_strndup(file->arena, item->value, (size_t)(item->end - item->value));
}

const char *edit_get(const struct settings_file *file, const char *const *keys) {
    struct place place = locate(file, keys);
    return keys[place.depth] ? NULL : value_of(file, &place.item);
}

size_t edit_depth(const struct settings_file *file, const char *const *keys) {
    return locate(file, keys).depth;
}

bool edit_set(struct settings_file *file, const char *const *keys, const char *value) {
    struct place place = locate(file, keys);
    for (; keys[place.depth]; place = locate(file, keys)) {
        if (*place.item.value != '{') {
            return false;
        }
        append(file, place.item.value, arena_printf(file->arena, "\"%s\": {}", keys[place.depth]));
    }
    splice(file, place.item.value, place.item.end, value);
    return true;
}

void edit_remove(struct settings_file *file, const char *const *keys) {
    struct place place = locate(file, keys);
    if (!keys[place.depth] && place.container) {
        remove_item(file, place.container, &place.item);
    }
}

bool edit_is_empty(const struct settings_file *file, const char *const *keys) {
    const char *value = edit_get(file, keys);
    return value && is_blank_inside(value);
}

static bool find_element(const struct settings_file *file, const char *array, edit_match *matches,
                         const void *context, struct item *item) {
    while (*array == '[' && next_item(array, item)) {
        if (matches(value_of(file, item), context)) {
            return true;
        }
    }
    return false;
}

const char *edit_find(const struct settings_file *file, const char *const *keys, edit_match *matches,
                      const void *context) {
    const char *array = edit_get(file, keys);
    struct item item = {0};
    return array && find_element(file, array, matches, context, &item) ? value_of(file, &item) : NULL;
}

bool edit_put(struct settings_file *file, const char *const *keys, edit_match *matches, const void *context,
              const char *value) {
    if (!edit_get(file, keys) && !(value && edit_set(file, keys, "[]"))) {
        return !value;
    }
    const char *array = locate(file, keys).item.value;
    struct item item = {0};
    bool found = find_element(file, array, matches, context, &item);
    if (found && value) {
        splice(file, item.value, item.end, value);
    } else if (found) {
        remove_item(file, array, &item);
    } else if (value && *array == '[') {
        append(file, array, value);
    }
    return *array == '[';
}

int edit_read(struct settings_file *file, struct arena *arena, const char *path, struct error *error) {
    *file = (struct settings_file){.arena = arena, .path = path, .text = "{}\n"};
    struct document document = {0};
    int result = document_read(&document, arena, path, error);
    file->exists = result != -ENOENT;
    if (result < 0 || !document.text[strspn(document.text, BLANKS)]) {
        return result == -ENOENT ? 0 : result;
    }
    result = jsonc_parse(&document, arena, error);
    cJSON_Delete(document.root);
    file->text = result < 0 ? file->text : document.text;
    return result;
}

int edit_write(const struct settings_file *file, struct error *error) {
    errno = -file_replace(file->path, file->text, strlen(file->text), 0600);
    return errno ? error_set(error, -EIO, "cannot write %s: %m", file->path) : 0;
}
