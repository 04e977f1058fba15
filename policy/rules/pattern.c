#include "policy/rules/pattern.h"

#include <string.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/rules/wildcard.h"

static const char *const HOME_NAMES[] = {"~", "$HOME", "${HOME}"};

bool form_matches(const struct form *form, const char *value) {
    return strncmp(value, form->text, form->literal) == 0 &&
           wildcard_match(form->text + form->literal, value + form->literal);
}

bool pattern_matches(const struct pattern *pattern, const char *value) {
    for (size_t i = 0; i < pattern->count; i++) {
        if (form_matches(&pattern->forms[i], value)) {
            return true;
        }
    }
    return false;
}

enum shape pattern_shape(const char *text) {
    if (text[0] != '*' && text[0] != '?') {
        return SHAPE_ANCHORED;
    }
    return text[strspn(text, "*")] ? SHAPE_FLOATING : SHAPE_CATCH_ALL;
}

const char *pattern_after_home(const char *text) {
    for (size_t i = 0; (text[0] == '~' || text[0] == '$') && i < COUNT(HOME_NAMES); i++) {
        size_t length = strlen(HOME_NAMES[i]);
        if (starts_with(text, HOME_NAMES[i]) && (text[length] == '/' || !text[length])) {
            return text + length;
        }
    }
    return NULL;
}

const char *pattern_expand_home(struct arena *arena, const char *home, const char *text) {
    const char *rest = pattern_after_home(text);
    return rest ? arena_printf(arena, "%s%s", home, rest) : NULL;
}

bool pattern_is_relative(const char *text) {
    return text[0] != '/' && text[0] != '*' && !pattern_after_home(text);
}

/* Most patterns have one or two forms, and the spare room of a growing list would slow every start. */
static void add_form(struct pattern *pattern, struct arena *arena, struct form form) {
    struct form *forms = arena_alloc(arena, (pattern->count + 1) * sizeof *forms);
    for (size_t i = 0; i < pattern->count; i++) {
        forms[i] = pattern->forms[i];
    }
    forms[pattern->count++] = form;
    pattern->forms = forms;
}

void pattern_add(struct pattern *pattern, struct arena *arena, const char *directory, const char *rest,
                 bool running_only) {
    size_t length = strcmp(directory, "/") == 0 && rest[0] == '/' ? 0 : strlen(directory);
    char *text = arena_alloc(arena, length + strlen(rest) + 1);
    memcpy(mempcpy(text, directory, length), rest, strlen(rest) + 1);
    add_form(pattern, arena, (struct form){text, length + wildcard_literal_length(rest), running_only});
}

/* Adds `rest` as a normalised path below `base`, or beside it if it climbs out. */
static void add_below(struct pattern *pattern, struct arena *arena, const char *base, const char *rest,
                      bool running_only) {
    const char *whole = path_join(arena, base, rest + strspn(rest, "/"));
    while (!path_below(whole, base)) {
        base = path_parent(arena, base);
    }
    pattern_add(pattern, arena, base, whole + (base[1] ? strlen(base) : 0), running_only);
}

static struct pattern start_pattern(struct arena *arena, const struct places *places, const char *text) {
    struct pattern pattern = {.shape = pattern_shape(text)};
    const char *rest = pattern_after_home(text);
    if (!rest) {
        add_form(&pattern, arena, (struct form){text, wildcard_literal_length(text), false});
        return pattern;
    }
    add_below(&pattern, arena, places->home, rest, false);
    if (strcmp(places->home, places->home_as_set) != 0) {
        add_below(&pattern, arena, places->home_as_set, rest, false);
    }
    return pattern;
}

struct pattern pattern_for_text(struct arena *arena, const struct places *places, const char *text) {
    struct pattern pattern = start_pattern(arena, places, text);
    const char *rest = pattern_after_home(text);
    for (size_t i = 0; rest && i < COUNT(HOME_NAMES); i++) {
        pattern_add(&pattern, arena, HOME_NAMES[i], rest, false);
    }
    return pattern;
}

struct pattern pattern_for_path(struct arena *arena, const struct places *places, const char *text,
                                const char *base, bool restricts) {
    struct pattern pattern = start_pattern(arena, places, text);
    if (starts_with(text, "/*") && !text[1 + strspn(text + 1, "*")]) {
        pattern.shape = SHAPE_CATCH_ALL;
    }
    if (!pattern_is_relative(text)) {
        return pattern;
    }
    /*
     * Upstream matches ".", "./x" and "../x" only against a path typed that way. A process types nothing,
     * and a restriction must not be escaped by another spelling.
     */
    bool dotted = starts_with(text, "./") || starts_with(text, "../") || ends_with(text, "/");
    bool running_only = strcmp(text, ".") == 0 || strcmp(text, "..") == 0 || (dotted && !restricts);
    add_below(&pattern, arena, base, text, running_only);
    /* Starting in a subfolder of the repository must not escape a restriction either. */
    if (restricts && places->work_tree && strcmp(places->work_tree, base) != 0 &&
        path_below(base, places->work_tree)) {
        add_below(&pattern, arena, places->work_tree, text, running_only);
    }
    return pattern;
}
