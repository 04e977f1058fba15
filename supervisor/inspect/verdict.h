/* The answer of `permwrap check`, for programs and for people. */
#pragma once

#include "policy/base/text.h"
#include "policy/judge/judge.h"

struct verdict {
    struct ruling ruling;              /* with keep_all */
    const struct shell_script *script; /* or NULL */
};

/* One line of JSON. */
void verdict_add_json(struct text *out, struct arena *arena, const struct verdict *verdict);
/* One line of JSON that denies a call which could not be read. */
void verdict_add_error(struct text *out, const char *cause);
void verdict_add_words(struct text *out, const struct judge *judge, const struct verdict *verdict);
