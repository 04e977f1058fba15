/* Works out whether an approval would change any answer, by trying values that it covers. */
#pragma once

#include "policy/decide/judge/judge.h"
#include "policy/rules/grant.h"

/* What stands for a `*` in those values. */
#define SAMPLE_WORD "any-name"

struct effect {
    bool answers_an_ask;
    /* What would still deny or ask about the plainest value that the grant covers; or NULL. */
    const struct decision *obstacle;
};

struct effect effect_of_grant(const struct judge *judge, const struct grant *grant);
