#include "policy/config/frontmatter_keys.h"

#include <string.h>
#include <strings.h>

#include "policy/base/text.h"
#include "policy/config/spelling.h"
#include "policy/rules/ruleset.h"

static const char *fault_in_characters(const char *key) {
    if (spelling_starts_with(key, LOOKALIKE_QUOTE) || spelling_ends_with(key, LOOKALIKE_QUOTE) ||
        (key[0] == '`' && ends_with(key, "`"))) {
        return "has curly quotes or backticks around it; use straight quotes (\")";
    }
    if (spelling_has_invisible(key)) {
        return "holds an invisible character or a special space; type it again, with ? for one that is meant";
    }
    if (spelling_ends_with(key, LOOKALIKE_COLON)) {
        return "ends with a full-width colon; write one plain colon (:)";
    }
    return spelling_has(key, LOOKALIKE_STAR) ? "has a look-alike of *; write a plain one" : NULL;
}

/* Any other name is that of an extension's tool, and "patch" is one slip away from "path". */
static const char *surface_meant(const cJSON *surface) {
    const char *name = surface->string;
    const char *hint = surface_hint(name);
    if (!hint || strcmp(name, "patch") == 0) {
        return NULL;
    }
    size_t length = strlen(hint);
    bool same_word =
        strncasecmp(name, hint, length) == 0 && (!name[length] || strcmp(name + length, "s") == 0);
    return same_word || surface->child || length > strlen("path_write") ? hint : NULL;
}

static int refuse(const struct document *document, const cJSON *item, const char *fault,
                  struct error *error) {
    return document_fail(document, document_line(item), error, "\"%.200s\" %s", item->string, fault);
}

static int check_surface(const struct document *document, const cJSON *surface, struct error *error) {
    const char *fault = fault_in_characters(surface->string);
    if (fault) {
        return refuse(document, surface, fault, error);
    }
    if (surface_looks_like_pattern(surface->string)) {
        return refuse(document, surface,
                      "is a pattern, not a surface; indent it below one, such as `path:` or `bash:`", error);
    }
    const char *meant = surface_meant(surface);
    if (meant) {
        return document_fail(document, document_line(surface), error,
                             "unknown surface \"%s\"; did you mean \"%s\"?", surface->string, meant);
    }
    bool takes_paths = surface_bit(surface->string, ACCESS_READ) & SURFACES_WITH_PATHS;
    for (const cJSON *rule = surface->child; rule; rule = rule->next) {
        fault = fault_in_characters(rule->string);
        if (!fault && takes_paths && (rule->string[0] == '-' || starts_with(rule->string, "* "))) {
            fault = "starts like an item of a list; remove the mark, or write ./ before a name that has one";
        }
        if (fault) {
            return refuse(document, rule, fault, error);
        }
    }
    return 0;
}

int frontmatter_check_keys(const struct document *document, struct error *error) {
    for (size_t i = 0; i < document->repeat_count; i++) {
        const struct repeat *repeat = &document->repeats[i];
        if (repeat->of_maps) {
            return document_fail(
                document, repeat->line, error,
                "\"%.200s\" comes again further down, which would drop what is here; merge the two",
                repeat->key);
        }
    }
    for (const cJSON *surface = document->root->child->child; surface; surface = surface->next) {
        if (check_surface(document, surface, error) < 0) {
            return -EINVAL;
        }
    }
    return 0;
}
