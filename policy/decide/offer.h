/* Chooses the approval that a prompt offers for an ask. */
#pragma once

#include "policy/decide/judge.h"
#include "policy/rules/grant.h"

/* What "session" and "always" would grant for an ask. Never as wide as all of / or of HOME. */
struct grant grant_suggest(const struct judge *judge, const struct decision *ask);
