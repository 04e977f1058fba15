/* What programs need just to run. It binds running processes, and never applies inside the project. */
#pragma once

#include "policy/base/places.h"
#include "policy/rules/ruling.h"

enum extent {
    EXTENT_TREE,     /* the path and all below it */
    EXTENT_ENTRY,    /* the path alone */
    EXTENT_PUBLIC,   /* what every user may read below the path */
    EXTENT_SHARED,   /* the same, but floating patterns still apply */
    EXTENT_PREFIX,   /* the path's own listing, and the `parts` in it with all below them */
    EXTENT_MADE,     /* new entries of the folder, and what this run made there */
    EXTENT_ANCESTOR, /* a relative name, in each folder above the project */
};

struct baseline_entry {
    const char *path;
    size_t length;
    enum extent extent;
    unsigned access;
    const char *parts; /* for EXTENT_PREFIX: patterns for names, separated by spaces */
    bool runnable;     /* programs may lie there; in a tree or a prefix they always may */
    bool quiet;        /* not granted: refused without a prompt, since programs do without it */
};

struct baseline {
    struct baseline_entry *entries;
    size_t count;
    const struct places *places;
    const struct agent_rights *rights; /* of a confined agent or its helper; or NULL */
};

/* `environment` is the one that permwrap was started with: its PATH names the toolchains. */
void baseline_build(struct baseline *baseline, struct arena *arena, const struct places *places,
                    const char *const *environment);
void baseline_add_real(struct baseline *baseline, struct arena *arena, const char *path,
                       struct baseline_entry entry);
/* Adds a path relative to a real directory, unless the project could have bent it with a symlink. */
void baseline_add(struct baseline *baseline, struct arena *arena, const char *real_base, const char *name,
                  struct baseline_entry entry);
/* Adds the files that a login shell reads. */
void baseline_add_login(struct baseline *baseline, struct arena *arena);

/* The entry that covers one access to a real path, or NULL. */
const struct baseline_entry *baseline_find(const struct baseline *baseline, const char *real,
                                           unsigned access);
/* Whether a path below an EXTENT_PREFIX entry starts with one of its parts. */
bool baseline_has_part(const struct baseline_entry *entry, const char *below);
/* Whether a real path of the form /proc/PID/... is one that ps and its kin show of every process. */
bool baseline_shows_of_any_process(const char *real);
/* Whether a real path is /proc/PID/fd. Its entries are only numbers, and a project's runs may list it. */
bool baseline_lists_descriptors(const char *real);
/* Words for `policy show`. */
const char *baseline_describe(const struct baseline_entry *entry);
