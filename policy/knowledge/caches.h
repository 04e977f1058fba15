/* The caches of tools. Programs outside the sandbox run code from them, so each project gets its own. */
#pragma once

#include "policy/base/places.h"

/* A variable by which a tool is sent to the project's cache. */
struct cache {
    const char *variable;
    const char *folder; /* below the project's cache */
    bool only_if_set;   /* its default lies in XDG_CACHE_HOME, or another variable covers it */
    const char *option; /* if the variable holds options: the one that takes the folder */
};

/* Ends with a NULL variable. */
extern const struct cache CACHES[];

/*
 * A cache that holds downloads. The project's own starts from the user's, so that a tool finds what is
 * installed and offline builds work. Lists are separated by spaces.
 */
struct download_cache {
    const char *programs; /* it is filled when a program or script of one of these names starts */
    const char *folder;   /* below the project's cache */
    /*
     * The user's is at `variable`, else at `below_parent` in `parent_variable`, else at `in_home`. Without
     * that, it is at `folder` in XDG_CACHE_HOME.
     */
    const char *variable;
    const char *parent_variable;
    const char *below_parent;
    const char *in_home;

    const char *downloads; /* folders in it */
    const char *parts;     /* patterns for the only names in those that may be read; or NULL */
    int installed_at;     /* folders this deep in them are installed programs, which are linked whole; or 0 */
    bool is_often_linked; /* so that symlinks on the way to it are worth looking for at every start */

    const char *settings;        /* files in it that are linked, and may be read */
    const char *closed_settings; /* those that may hold credentials: the link is judged like any other */
    /* The tool also reads its settings from a folder of this name above the project; or NULL. */
    const char *sought_above;
};

enum { DOWNLOAD_CACHE_COUNT = 12 };
extern const struct download_cache DOWNLOAD_CACHES[DOWNLOAD_CACHE_COUNT];

/* Folders into which pnpm, bun and uv put hard links to their caches, separated by spaces. */
extern const char LINKED_PACKAGE_FOLDERS[];
/* Folders in a project that tools fill again from its sources or from downloads, likewise. */
extern const char REBUILT_FOLDERS[];

/* Where the user's own is, by the environment that permwrap was started with. */
const char *download_cache_of_user(struct arena *arena, const struct download_cache *cache,
                                   const struct places *places, const char *const *environment);
/* Whether a download, by its real path, is one that its tool never writes again. */
bool download_is_final(struct arena *arena, const char *real);
