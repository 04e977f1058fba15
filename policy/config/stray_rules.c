#include "policy/config/stray_rules.h"

#include <ctype.h>
#include <string.h>

#include "policy/config/spelling.h"
#include "policy/rules/ruleset.h"

/* Keys of agent files whose value may well be the word "ask". */
#define ORDINARY_KEYS                                                                                        \
    "name title description mode model agent role type category color approval approvals default "           \
    "permissionmode permission_mode permission-mode"

/* Markdown takes lines that are indented this far for code. */
enum { CODE_INDENT = 4 };

enum strictest { NO_ACTION, ONLY_ALLOWS, RESTRICTS };

/* A line read as its author probably meant it, whatever quotes, dashes, case and spaces it has. */
struct loose_line {
    const char *key;
    const char *value; /* NULL without a colon */
    bool quoted;       /* the key is */
    enum strictest action;
};

static void add_plain(struct text *plain, const char *text, bool *ret_quoted) {
    static const char replacements[] = {
        [LOOKALIKE_SPACE] = ' ', [LOOKALIKE_COLON] = ':', [LOOKALIKE_DASH] = '-', [LOOKALIKE_STAR] = '*'};
    while (*text && !starts_with(text, " #")) {
        uint32_t point = text_next_character(&text);
        enum lookalike kind = lookalike_of(point);
        if (kind == LOOKALIKE_QUOTE || point == '"' || point == '\'' || point == '`') {
            *ret_quoted |= plain->length <= strlen("- ");
        } else if (kind != LOOKALIKE_INVISIBLE) {
            int letter = kind != LOOKALIKE_NONE ? replacements[kind]
                         : point < 0x80         ? tolower((int)point)
                                                : 'x';
            text_add_bytes(plain, &(char){(char)(isspace(letter) ? ' ' : letter)}, 1);
        }
    }
}

static bool is_value(const char *text, const char *word) {
    return starts_with(text, word) && strchr(",;}]", text[strlen(word) + strspn(text + strlen(word), " ")]);
}

static enum strictest strictest_action(const char *text) {
    enum strictest found = NO_ACTION;
    while (found != RESTRICTS && (text = strpbrk(text, ":="))) {
        text += 1 + strspn(text + 1, " ");
        found = is_value(text, "deny") || is_value(text, "ask") ? RESTRICTS
                : is_value(text, "allow")                       ? ONLY_ALLOWS
                                                                : found;
    }
    return found;
}

static struct loose_line read_loosely(struct text *plain, const char *text) {
    struct loose_line line = {0};
    text_clear(plain);
    text_add(plain, "");
    add_plain(plain, text, &line.quoted);
    line.action = strictest_action(plain->data);
    char *key = plain->data + strspn(plain->data, " -{[");
    char *end = key + strcspn(key, ":=");
    line.value = *end ? end + strspn(end, " :=") : NULL;
    while (end > key && strchr(" ];", end[-1])) {
        end--;
    }
    *end = '\0';
    line.key = key;
    return line;
}

static bool is_surface(const char *key) {
    return surface_bit(key, ACCESS_READ) != 0;
}

static bool looks_like_rule(const struct stray_finder *finder, const struct loose_line *line,
                            bool top_level) {
    if (line->action == NO_ACTION || finder->block == BLOCK_RULES) {
        return line->action != NO_ACTION;
    }
    bool is_pattern = strpbrk(line->key, "*/~") || line->key[0] == '.' ||
                      (strpbrk(line->key, " .") && (line->quoted || top_level));
    switch (finder->region) {
    case STRAY_FRONTMATTER:
        return is_surface(line->key) || is_pattern ||
               (finder->follows_block && !word_in(line->key, ORDINARY_KEYS));
    case STRAY_AFTER_FRONTMATTER:
        return !top_level && finder->follows_block;
    case STRAY_NO_FRONTMATTER:
        return finder->saw_heading && (is_surface(line->key) || is_pattern);
    case STRAY_PROSE:
        break;
    }
    return false;
}

static int warn(const struct stray_finder *finder, int line, const char *cause) {
    if (!finder->document->warning) {
        finder->document->warning =
            arena_printf(finder->arena, "%s:%d: %s", finder->document->file, line, cause);
    }
    return 0;
}

/* Upstream takes such files for valid. That is kept where the lost rule only allows, or may be an example. */
static int report_rule(const struct stray_finder *finder, enum strictest action, int line) {
    const char *cause = NULL;
    bool has_heading = finder->block == BLOCK_RULES && finder->heading_line;
    line = has_heading ? finder->heading_line : line;
    switch (finder->region) {
    case STRAY_FRONTMATTER:
        if (has_heading && finder->parent_opens_map && action == ONLY_ALLOWS) {
            return 0;
        }
        cause =
            has_heading
                ? "this `permission` is indented, so its rules would be ignored; start it at the left edge"
                : "this looks like a rule, but is not inside `permission:`; indent it below that key "
                  "and its surface";
        break;
    case STRAY_NO_FRONTMATTER:
        cause = "these rules have no effect, because --- is not the first line";
        if (action == ONLY_ALLOWS) {
            return warn(finder, line, cause);
        }
        break;
    case STRAY_AFTER_FRONTMATTER:
    case STRAY_PROSE:
        cause = "these rules have no effect below the --- that ends the frontmatter; move them above it, or "
                "put an "
                "example in a ``` block";
        if (action == ONLY_ALLOWS) {
            return 0;
        }
        if (finder->region == STRAY_PROSE) {
            return warn(finder, line, cause);
        }
        break;
    }
    return document_fail(finder->document, line, finder->error, "%s", cause);
}

/* Whether the line belongs to a YAML block scalar (`key: |`) or to a Markdown code block. */
static bool is_quoted_text(struct stray_finder *finder, const char *text, size_t indent) {
    if (finder->block == BLOCK_TEXT_START && indent > finder->block_indent) {
        finder->block = BLOCK_TEXT;
        finder->block_indent = indent - 1;
    }
    finder->block = indent > finder->block_indent ? finder->block : BLOCK_NONE;
    /* A fence on the first line is that of a whole file, pasted from a chat. */
    bool is_first = !finder->saw_text && finder->region == STRAY_NO_FRONTMATTER;
    finder->saw_text = true;
    if (finder->region != STRAY_FRONTMATTER && !is_first &&
        (starts_with(text, "```") || starts_with(text, "~~~"))) {
        finder->in_code_fence = !finder->in_code_fence;
    }
    return finder->in_code_fence || finder->block == BLOCK_TEXT;
}

static void start_block(struct stray_finder *finder, const struct loose_line *loose, bool is_heading,
                        int line, size_t indent) {
    const char *value = loose->value ? loose->value : "";
    bool in_frontmatter = finder->region == STRAY_FRONTMATTER;
    if (is_heading || (in_frontmatter && !*value && is_surface(loose->key))) {
        finder->block = BLOCK_RULES;
    } else if (in_frontmatter && (*value == '|' || *value == '>')) {
        finder->block = BLOCK_TEXT_START;
    }
    finder->block_indent = indent;
    finder->heading_line = is_heading ? line : 0;
}

int stray_rules_check(struct stray_finder *finder, const char *text, int line, size_t indent,
                      bool top_level) {
    if (is_quoted_text(finder, text, indent)) {
        return 0;
    }
    const struct loose_line loose = read_loosely(&finder->plain, text);
    bool in_frontmatter = finder->region == STRAY_FRONTMATTER;
    bool is_example = !in_frontmatter && finder->saw_prose && indent >= CODE_INDENT;
    bool is_heading = spelling_is_near(loose.key, "permission") &&
                      (!loose.value || !*loose.value || *loose.value == '{') && !is_example;
    if (is_heading && top_level && in_frontmatter) {
        return document_fail(
            finder->document, line, finder->error,
            "write this line as `permission:`, with a plain colon and nothing before the word");
    }
    finder->saw_heading |= is_heading && (loose.value || islower((unsigned char)*text));
    if (top_level && loose.key[0]) {
        finder->saw_prose |= !in_frontmatter && (!loose.value || strchr(loose.key, ' '));
        finder->parent_opens_map = loose.value && !*loose.value;
        finder->region =
            finder->region == STRAY_AFTER_FRONTMATTER && finder->saw_prose ? STRAY_PROSE : finder->region;
    }
    if (finder->block == BLOCK_RULES && !loose.value && ends_with(loose.key, " deny")) {
        return report_rule(finder, RESTRICTS, line);
    }
    if (finder->block == BLOCK_NONE) {
        start_block(finder, &loose, is_heading, line, indent);
    }
    bool is_rule = looks_like_rule(finder, &loose, top_level);
    finder->follows_block = false;
    return is_rule ? report_rule(finder, loose.action, line) : 0;
}
