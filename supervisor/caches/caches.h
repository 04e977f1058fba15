/* Fills a project's download caches from the user's own. */
#pragma once

#include "policy/config/policy.h"
#include "policy/knowledge/baseline.h"
#include "policy/knowledge/caches.h"

/* If the program has a download cache, gives it what the user has downloaded outside. Works once in a run. */
void caches_fill_for(const struct policy *policy, const struct baseline *baseline, const char *file,
                     const char *const *argv);
