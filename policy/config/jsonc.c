/*
 * JSON with comments and trailing commas. One pass blanks those out, notes the line of each key and refuses
 * what cJSON would silently alter; cJSON does the rest.
 */
#include <ctype.h>
#include <string.h>

#include "policy/base/text.h"
#include "policy/config/document.h"

struct scanner {
    struct document *document;
    struct arena *arena;
    struct error *error;
    char *at;
    int line;
    int depth;
    char *comma;      /* the last token, if it is a comma after a value */
    bool after_value; /* the last token ends a value or a key */
    int *key_lines;
    size_t key_count;
};

static int fail(const struct scanner *scanner, const char *cause) {
    return document_fail(scanner->document, scanner->line, scanner->error, "%s", cause);
}

static void blank(struct scanner *scanner, const char *end) {
    for (; scanner->at < end; scanner->at++) {
        if (*scanner->at == '\n') {
            scanner->line++;
        } else {
            *scanner->at = ' ';
        }
    }
}

/* Skips white space, no-break spaces and comments. */
static int skip_space(struct scanner *scanner) {
    for (;;) {
        char *at = scanner->at;
        if (at[0] == ' ') {
            scanner->at++;
        } else if (isspace((unsigned char)at[0])) {
            blank(scanner, at + 1);
        } else if (at[0] == '\xC2' && at[1] == '\xA0') {
            blank(scanner, at + 2);
        } else if (at[0] == '/' && at[1] == '/') {
            blank(scanner, strchrnul(at, '\n'));
        } else if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            if (!end) {
                return fail(scanner, "this comment is never closed");
            }
            blank(scanner, end + 2);
        } else {
            return 0;
        }
    }
}

static bool is_unicode_escape(const char *at) {
    for (int i = 0; i < 4; i++) {
        if (!isxdigit((unsigned char)at[i])) {
            return false;
        }
    }
    return true;
}

static int scan_string(struct scanner *scanner) {
    char *at = scanner->at + 1;
    for (; *(at += strcspn(at, "\"\\\n")) == '\\'; at += 2) {
        if (at[1] == 'u' && starts_with(at + 2, "0000")) {
            return fail(scanner, "a string cannot hold \\u0000");
        }
        if (at[1] == 'u' ? !is_unicode_escape(at + 2) : !at[1] || !strchr("\"\\/bfnrt", at[1])) {
            return fail(scanner, "invalid escape in a string; write a backslash as \\\\");
        }
    }
    if (*at != '"') {
        return fail(scanner, "this string is not closed on its line");
    }
    scanner->at = at + 1;
    return 0;
}

static int scan_word(struct scanner *scanner) {
    const char *start = scanner->at;
    if (*start == '\'' || starts_with(start, "\xE2\x80")) {
        return fail(scanner, "strings need straight double quotes (\"), and only plain spaces between them");
    }
    if (starts_with(start, "```")) {
        return fail(scanner, "remove the Markdown fence (```) around the JSON");
    }
    if (*start == '#') {
        return fail(scanner, "comments start with //, not #");
    }
    while (isalnum((unsigned char)*scanner->at) || (*scanner->at && strchr("+-.", *scanner->at))) {
        scanner->at++;
    }
    const char *word = arena_strndup(scanner->arena, start, (size_t)(scanner->at - start));
    if (!word[0] ||
        !(isdigit((unsigned char)word[0]) || word[0] == '-' || word_in(word, "true false null"))) {
        return fail(scanner, "not valid JSON: keys and text need double quotes");
    }
    return 0;
}

static int scan_token(struct scanner *scanner) {
    char first = *scanner->at;
    char *comma = scanner->comma;
    bool after_value = scanner->after_value;
    scanner->comma = first == ',' && after_value ? scanner->at : NULL;
    scanner->after_value = !strchr("{[,:", first);
    if (after_value && strchr("{[\"", first)) {
        return fail(scanner, scanner->depth ? "a comma or a colon is missing before this point"
                                            : "text follows the closing brace");
    }
    if (!strchr("{}[],:", first)) {
        return first == '"' ? scan_string(scanner) : scan_word(scanner);
    }
    scanner->at++;
    if (first == ':') {
        ARENA_PUSH(scanner->arena, scanner->key_lines, scanner->key_count, scanner->line);
    } else if (first == '}' || first == ']') {
        scanner->depth--;
        if (comma) {
            *comma = ' ';
        }
    } else if (first != ',' && ++scanner->depth > DOCUMENT_MAX_DEPTH) {
        return document_fail(scanner->document, scanner->line, scanner->error,
                             "values are nested more than %d deep", DOCUMENT_MAX_DEPTH);
    }
    return 0;
}

static int scan(struct scanner *scanner) {
    bool empty = true;
    for (; skip_space(scanner) == 0; empty = false) {
        if (!*scanner->at) {
            if (empty) {
                return fail(scanner, "the file is empty; write {} or remove it");
            }
            return scanner->depth > 0 ? fail(scanner, "the text ends before every { and [ is closed") : 0;
        }
        if (scan_token(scanner) < 0) {
            break;
        }
    }
    return -EINVAL;
}

/* Keys come in the same order in the tree as in the text. */
static const int *mark_lines(cJSON *item, const int *key_lines) {
    for (cJSON *member = item->child; member; member = member->next) {
        member->valueint = member->string && key_lines ? *key_lines++ : document_line(item);
        key_lines = mark_lines(member, key_lines);
    }
    return key_lines;
}

int jsonc_parse(struct document *document, struct arena *arena, struct error *error) {
    char *plain = arena_strdup(arena, document->text);
    struct scanner scanner = {.document = document, .arena = arena, .error = error, .at = plain, .line = 1};
    if (scan(&scanner) < 0) {
        return -EINVAL;
    }
    const char *end = NULL;
    document->root = cJSON_ParseWithOpts(plain, &end, true);
    if (!document->root) {
        scanner.at = plain;
        scanner.line = 1;
        blank(&scanner, end);
        return fail(&scanner, "not valid JSON: look for a stray or missing comma, colon or bracket");
    }
    document->root->valueint = 1;
    if (!cJSON_IsObject(document->root)) {
        return document_fail(document, 1, error, "expected an object in { }");
    }
    mark_lines(document->root, scanner.key_lines);
    document_fold_repeats(document, arena, document->root);
    return 0;
}
