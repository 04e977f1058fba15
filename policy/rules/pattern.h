/* A rule's pattern in the forms that values are matched against. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "policy/base/arena.h"
#include "policy/base/places.h"

enum shape {
    SHAPE_CATCH_ALL, /* matches everything */
    SHAPE_FLOATING,  /* starts with a wildcard */
    SHAPE_ANCHORED,
};

/* `text` starts with `literal` bytes that stand for themselves, even a `*` in a folder's name. */
struct form {
    const char *text;
    size_t literal;
    bool running_only; /* binds processes, but not typed paths */
};

struct pattern {
    enum shape shape;
    struct form *forms;
    size_t count;
};

bool form_matches(const struct form *form, const char *value);
bool pattern_matches(const struct pattern *pattern, const char *value);
enum shape pattern_shape(const char *text);

/* What follows a leading ~, $HOME or ${HOME} that stands alone or before a slash; else NULL. */
const char *pattern_after_home(const char *text);
/* The text with `home` in place of such a start; NULL if it has none. */
const char *pattern_expand_home(struct arena *arena, const char *home, const char *text);
/* Whether a path pattern depends on the folder that it starts from. */
bool pattern_is_relative(const char *text);

/* Both keep `text` itself. For commands and names: as written, and with every spelling of a leading HOME. */
struct pattern pattern_for_text(struct arena *arena, const struct places *places, const char *text);
/* For paths: also absolute, starting from `base`. One that `restricts` is read more widely. */
struct pattern pattern_for_path(struct arena *arena, const struct places *places, const char *text,
                                const char *base, bool restricts);
/* Adds the form that is `directory`, taken literally, followed by the wildcard `rest`. */
void pattern_add(struct pattern *pattern, struct arena *arena, const char *directory, const char *rest,
                 bool running_only);
