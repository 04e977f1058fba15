/* Finds rules that are valid but do not do what their author meant. */
#pragma once

#include "policy/decide/judge/judge.h"

struct finding {
    const char *kind;
    const char *file;
    int line;
    const char *message;
};

size_t lint_policy(const struct judge *judge, struct finding **ret_findings);
