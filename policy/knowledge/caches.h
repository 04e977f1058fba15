/* The caches of build tools. Programs outside the sandbox run code from them, so each project gets its own.
 */
#pragma once

#include "policy/knowledge/programs.h"

/* A variable by which a tool is sent to the project's cache. */
struct cache {
    const char *variable;
    const char *folder; /* below the project's cache */
    bool only_if_set;   /* its default lies in XDG_CACHE_HOME, or another variable covers it */
};

/* Ends with a NULL variable. */
extern const struct cache CACHES[];

/* A cache that holds downloads. The project's own starts from the user's, so that offline builds work. */
struct download_cache {
    enum known_program program;
    const char *folder; /* below the project's cache */
    /* The user's is at `variable`, else at `below_parent` in `parent_variable`, else at `in_home`. */
    const char *variable;
    const char *parent_variable;
    const char *below_parent;
    const char *in_home;
    /* Names in it, separated by spaces. */
    const char *downloads;
    const char *settings;
    /* The tool also reads its settings from a folder of this name above the project; or NULL. */
    const char *sought_above;
};

enum { DOWNLOAD_CACHE_COUNT = 2 };
extern const struct download_cache DOWNLOAD_CACHES[DOWNLOAD_CACHE_COUNT];

/* Where the user's own is, by the environment that permwrap was started with. */
const char *download_cache_of_user(struct arena *arena, const struct download_cache *cache,
                                   const struct places *places, const char *const *environment);
