/* Programs outside the sandbox run code from tools' caches, so each project gets caches of its own. */
#pragma once

#include "policy/confine/baseline.h"
#include "policy/policy.h"

struct cache {
    const char *variable;
    const char *folder; /* below the project's cache */
    bool only_if_set;   /* its default lies in XDG_CACHE_HOME, or another variable covers it */
};

/* Ends with a NULL variable. */
extern const struct cache CACHES[];

/* If `program` is cargo or go, gives its cache what the user has downloaded outside. Works once in a run. */
void caches_fill_for(const struct policy *policy, const struct baseline *baseline, const char *program);
