/* The answer of `permwrap check`, for programs and for people. */
#pragma once

#include "policy/base/text.h"
#include "policy/decide/judge/judge.h"

struct check_result {
    struct ruling ruling;              /* with keep_all */
    const struct shell_script *script; /* or NULL */
};

/* One line of JSON. */
void result_add_json(struct text *out, struct arena *arena, const struct check_result *result);
/* One line of JSON that denies a call which could not be read. */
void result_add_error(struct text *out, const char *cause);
void result_add_words(struct text *out, const struct judge *judge, const struct check_result *result);
