/* An approval. It answers asks and never lifts a deny. */
#pragma once

#include "policy/judge/judge.h"

struct grant {
    const char *surface;
    unsigned access; /* read approval is not write approval */
    const char *pattern;
    bool exact; /* the pattern is a literal value; only such grants answer a guard */
};

/* What "session" and "always" would grant for an ask. Never as wide as all of / or of HOME. */
struct grant grant_suggest(const struct judge *judge, const struct decision *ask);
bool grant_covers(const struct grant *grant, const struct decision *ask);
