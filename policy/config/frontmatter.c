/*
 * The `permission` block of an agent's Markdown file. Upstream's dialect is not YAML: `*.env: deny`, tabs and
 * a missing space are fine. What upstream would silently drop is either understood here or an error.
 */
#include <string.h>

#include "policy/base/text.h"
#include "policy/config/document.h"
#include "policy/config/spelling.h"

#define BLANKS " \t\r"
#define NO_BREAK_SPACE "\xC2\xA0"

enum { MAX_LINE = 8192 };

struct level {
    size_t indent;
    cJSON *map;
};

struct reader {
    struct document *document;
    struct error *error;
    int line;
    struct level open[DOCUMENT_MAX_DEPTH];
    size_t depth; /* 0 outside `permission` */
};

static int fail(const struct reader *reader, const char *cause) {
    return document_fail(reader->document, reader->line, reader->error, "%s", cause);
}

static char *skip_blanks(char *text) {
    while (*text && (strchr(BLANKS, *text) || starts_with(text, NO_BREAK_SPACE))) {
        text += *text == '\xC2' ? 2 : 1;
    }
    return text;
}

static void trim_end(char *text) {
    size_t length = strlen(text);
    while (length > 0) {
        bool no_break = length > 1 && memcmp(text + length - 2, NO_BREAK_SPACE, 2) == 0;
        if (!no_break && !strchr(BLANKS, text[length - 1])) {
            break;
        }
        length -= no_break ? 2 : 1;
    }
    text[length] = '\0';
}

static bool is_quote(char letter) {
    return letter == '"' || letter == '\'';
}

/* The quote that closes the one at `text` and has one of `next`, or the end, after it. */
static char *closing_quote(char *text, const char *next) {
    for (char *at = text; is_quote(*text) && (at = strchr(at + 1, *text));) {
        if (strchr(next, *skip_blanks(at + 1))) {
            return at;
        }
    }
    return NULL;
}

/* An unquoted key ends at the first colon before a blank, or else at the last colon of the entry. */
static char *key_colon(char *text, bool in_braces) {
    char *last = NULL;
    for (char *at = text; *at && !(last && in_braces && strchr(",}", *at)); at++) {
        if (*at == ':') {
            last = at;
            if (!at[1] || at[1] == '{' || skip_blanks(at + 1) > at + 1) {
                break;
            }
        }
    }
    return last;
}

/* Cuts the key off an entry, and moves `*text` to the value. NULL if there is no colon. */
static char *take_key(char **text, bool in_braces) {
    char *key = *text;
    char *quote = closing_quote(key, ":");
    char *colon = quote ? strchr(quote, ':') : key_colon(key, in_braces);
    if (!colon) {
        return NULL;
    }
    *text = skip_blanks(colon + 1);
    if (quote) {
        *quote = '\0';
        return key + 1;
    }
    *colon = '\0';
    trim_end(key);
    return key;
}

static cJSON *add(const struct reader *reader, cJSON *map, const char *key, cJSON *value) {
    value->valueint = reader->line;
    cJSON_AddItemToObject(map, key, value);
    return value;
}

/* Adds a plain or quoted value and returns what follows it. A reason may hold a #, as upstream's does. */
static char *read_text(const struct reader *reader, cJSON *map, const char *key, char *text, bool in_braces) {
    char *quote = closing_quote(text, in_braces ? ",}" : "#");
    if (quote) {
        *quote = '\0';
        add(reader, map, key, cJSON_CreateString(text + 1));
        return quote + 1;
    }
    char *end = text + strcspn(text, in_braces ? ",}" : strcmp(key, "reason") == 0 ? "" : "#");
    char after = *end;
    *end = '\0';
    trim_end(text);
    add(reader, map, key, cJSON_CreateString(text));
    *end = after;
    return end;
}

/* Adds a value that is on one line and returns what follows it, or NULL if it is malformed. */
static char *read_value(const struct reader *reader, cJSON *map, const char *key, char *text, size_t depth) {
    if (*text != '{') {
        return read_text(reader, map, key, text, depth > 0);
    }
    cJSON *inner = add(reader, map, key, cJSON_CreateObject());
    for (text = skip_blanks(text + 1); *text != '}'; text = skip_blanks(text + (*text == ','))) {
        const char *inner_key = depth < DOCUMENT_MAX_DEPTH ? take_key(&text, true) : NULL;
        if (!inner_key || !(text = read_value(reader, inner, inner_key, text, depth + 1))) {
            return NULL;
        }
        text = skip_blanks(text);
    }
    return text + 1;
}

static int read_entry(struct reader *reader, cJSON *map, const char *key, char *value, size_t indent) {
    if (!*value || *value == '#') {
        if (reader->depth == COUNT(reader->open)) {
            return fail(reader, "maps are nested too deeply");
        }
        reader->open[reader->depth++] = (struct level){indent, add(reader, map, key, cJSON_CreateObject())};
        return 0;
    }
    if (strlen(value) > MAX_LINE) {
        return document_fail(reader->document, reader->line, reader->error,
                             "the line is longer than %d bytes", MAX_LINE);
    }
    char *rest = read_value(reader, map, key, value, 0);
    if (!rest || !strchr("#", *skip_blanks(rest))) {
        return fail(reader, "a map in { } must be `key: value` pairs between commas, and end on its line");
    }
    return 0;
}

static int read_line(struct reader *reader, char *text, size_t indent, bool top_level) {
    while (reader->depth > 0 && indent <= reader->open[reader->depth - 1].indent) {
        reader->depth--;
    }
    if (reader->depth == 0 && !top_level) {
        return 0;
    }
    const char *key = take_key(&text, false);
    if (reader->depth > 0) {
        if (!key || starts_with(key, "- ")) {
            return fail(reader, "expected `name: action`; `permission` holds maps, not lists or plain text");
        }
        return read_entry(reader, reader->open[reader->depth - 1].map, key, text, indent);
    }
    if (key && strcmp(key, "permission") == 0) {
        return read_entry(reader, reader->document->root, key, text, indent);
    }
    if (key && spelling_is_near(key, "permission")) {
        return document_fail(reader->document, reader->line, reader->error,
                             "unknown key \"%s\"; did you mean \"permission\"?", key);
    }
    return 0;
}

int frontmatter_parse(struct document *document, struct arena *arena, struct error *error) {
    document->root = cJSON_CreateObject();
    if (!starts_with(document->text, "---")) {
        return 0;
    }
    struct reader reader = {.document = document, .error = error, .line = 1};
    char *rest = arena_strdup(arena, document->text);
    strsep(&rest, "\n");
    size_t top_indent = (size_t)-1;
    for (char *line; (line = strsep(&rest, "\n"));) {
        reader.line++;
        if (starts_with(line, "---")) {
            document_fold_repeats(document, arena, document->root);
            return 0;
        }
        char *text = skip_blanks(line);
        if (!*text || *text == '#') {
            continue;
        }
        size_t indent = 0;
        for (const char *at = line; at < text; at++) {
            indent += *at != '\xC2';
        }
        top_indent = indent < top_indent ? indent : top_indent;
        if (read_line(&reader, text, indent, indent == top_indent) < 0) {
            return -EINVAL;
        }
    }
    reader.line = 1;
    return document->root->child ? fail(&reader, "the frontmatter has no closing --- line") : 0;
}
