/*
 * The `permission` block of an agent's Markdown file. Upstream's dialect is not YAML: `*.env: deny`, tabs and
 * a missing space are fine. What upstream would silently drop is either understood here or an error.
 */
#include <ctype.h>
#include <string.h>

#include "policy/base/text.h"
#include "policy/config/document.h"
#include "policy/config/frontmatter_keys.h"
#include "policy/config/spelling.h"
#include "policy/config/stray_rules.h"
#include "policy/rules/ruleset.h"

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
    size_t depth;       /* 0 outside `permission` */
    size_t last_indent; /* of the entry before this one */
    struct stray_finder strays;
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

static bool is_unpaired_quote(const char *key, char letter) {
    size_t count = 0;
    for (; is_quote(letter) && *key; key++) {
        count += *key == letter;
    }
    return count % 2 == 1;
}

/* As upstream does, reads `"a: deny` and `"a': deny` as rules about `a`. */
static char *drop_unpaired_quotes(char *key) {
    size_t length = strlen(key);
    if (length > 1 && is_unpaired_quote(key, key[length - 1])) {
        key[length - 1] = '\0';
    }
    return key + is_unpaired_quote(key, key[0]);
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
    return drop_unpaired_quotes(key);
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

/* Catches a rule that is indented as a surface, and so would be taken for the name of a tool. */
static int check_indent(const struct reader *reader, const char *key, size_t indent) {
    const cJSON *first = reader->open[0].map->child;
    const cJSON *previous = first ? first->prev : NULL;
    if (reader->depth != 1 || !previous) {
        return 0;
    }
    bool is_map = cJSON_IsObject(previous);
    bool is_surface = surface_bit(key, ACCESS_READ) || strcmp(key, "*") == 0;
    bool is_command = strcmp(previous->string, "bash") == 0 && word_in(key, "find grep ls");
    if (is_map && (previous->child ? strpbrk(key, ".:") != NULL : !is_surface || is_command || *key == '*')) {
        return document_fail(
            reader->document, reader->line, reader->error,
            "\"%.200s\" must be indented further than \"%.200s\" (a tab counts as one space)", key,
            previous->string);
    }
    if (!is_map && !is_surface && indent > reader->last_indent) {
        return document_fail(
            reader->document, reader->line, reader->error,
            "\"%.200s\" is indented below \"%.200s\", which already has an action; write that "
            "action as the rule \"*\"",
            key, previous->string);
    }
    return 0;
}

static int read_rule(struct reader *reader, char *text, size_t indent) {
    bool has_odd_colon = spelling_has(text, LOOKALIKE_COLON);
    bool is_list_item = (*text == '-' && strchr(BLANKS "\"'", text[1])) || starts_with(text, "* \"") ||
                        starts_with(text, "* '") || starts_with(text, "+ ") ||
                        spelling_starts_with(text, LOOKALIKE_DASH);
    const char *key = take_key(&text, false);
    if (!key && has_odd_colon) {
        return fail(reader, "this line has a full-width colon; write a plain one (:)");
    }
    if (!key || is_list_item) {
        return fail(reader, "expected `name: action`; `permission` holds maps, not lists or plain text");
    }
    if (check_indent(reader, key, indent) < 0) {
        return -EINVAL;
    }
    reader->last_indent = indent;
    return read_entry(reader, reader->open[reader->depth - 1].map, key, text, indent);
}

static int read_line(struct reader *reader, struct arena *arena, char *text, size_t indent, bool top_level) {
    while (reader->depth > 0 && indent <= reader->open[reader->depth - 1].indent) {
        reader->depth--;
    }
    if (reader->depth > 0) {
        return read_rule(reader, text, indent);
    }
    char *value = arena_strdup(arena, text);
    const char *key = top_level ? take_key(&value, false) : NULL;
    if (same_text(key, "permission")) {
        reader->strays.follows_block = true;
        reader->strays.block = BLOCK_NONE;
        return read_entry(reader, reader->document->root, key, value, indent);
    }
    if (key && isalpha((unsigned char)*key) && spelling_is_near(key, "permission")) {
        return document_fail(reader->document, reader->line, reader->error,
                             "unknown key \"%s\"; did you mean \"permission\"?", key);
    }
    return stray_rules_check(&reader->strays, text, reader->line, indent, top_level);
}

static int read_lines(struct reader *reader, struct arena *arena) {
    struct stray_finder *strays = &reader->strays;
    char *rest = arena_strdup(arena, reader->document->text);
    size_t top_indent = (size_t)-1;
    int result = 0;
    for (char *line; result == 0 && (line = strsep(&rest, "\n"));) {
        reader->line++;
        if (starts_with(line, "---")) {
            strays->region = reader->line == 1                     ? STRAY_FRONTMATTER
                             : strays->region == STRAY_FRONTMATTER ? STRAY_AFTER_FRONTMATTER
                                                                   : strays->region;
            line = skip_blanks(line + strspn(line, "-"));
            if (*line && *line != '#') {
                result = stray_rules_check(strays, line, reader->line, 0, true);
            }
            continue;
        }
        char *text = skip_blanks(line);
        size_t indent = 0;
        for (const char *at = line; at < text; at++) {
            indent += *at != '\xC2';
        }
        if (*text && strays->region != STRAY_FRONTMATTER) {
            result = stray_rules_check(strays, text, reader->line, indent, indent == 0);
        } else if (*text && *text != '#') {
            top_indent = indent < top_indent ? indent : top_indent;
            result = read_line(reader, arena, text, indent, indent == top_indent);
        }
    }
    return result;
}

int frontmatter_parse(struct document *document, struct arena *arena, struct error *error) {
    document->root = cJSON_CreateObject();
    struct reader reader = {.document = document,
                            .error = error,
                            .strays = {.document = document, .arena = arena, .error = error}};
    int result = read_lines(&reader, arena);
    text_free(&reader.strays.plain);
    if (result < 0 || !document->root->child) {
        return result;
    }
    if (reader.strays.region == STRAY_FRONTMATTER) {
        return document_fail(document, 1, error, "the frontmatter has no closing --- line");
    }
    document_fold_repeats(document, arena, document->root);
    return frontmatter_check_keys(document, error);
}
