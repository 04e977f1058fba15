/* Paths that stay protected whatever the rules say: the policy itself, credentials, and what runs later. */
#pragma once

#include <stdint.h>

#include "policy/base/places.h"
#include "policy/rules/ruling.h"

/* Why a path is guarded. guards.c has the action, the access and the reason of each kind. */
enum guard_kind {
    GUARD_OWN_FILES,
    GUARD_SESSIONS,
    GUARD_RENAME_LOCKS,
    GUARD_JOURNAL,
    GUARD_CREDENTIALS,
    GUARD_START_UP,    /* the user's or the system's settings, which are read wherever a program starts */
    GUARD_SETTING,     /* a project's settings, which an editor, a shell or an agent runs by itself */
    GUARD_AGENT_RULES, /* the same, but it can also restrict an agent, so that removing it loosens something
                        */
    GUARD_SETTING_FOLDER, /* a folder on the way to either, against a symlink or a folder that is moved there
                           */
    GUARD_SCRIPT,         /* a script that such a setting names */
    GUARD_GIT,            /* hooks and scripts of the project's own repository, and the user's configs */
    GUARD_GIT_NESTED,     /* those of another repository, which may be removed or moved */
    GUARD_GIT_CONFIG,     /* a config that is judged by its content */
    GUARD_SOCKET,
    GUARD_KERNEL,
    GUARD_RULE_ANCHOR,
};

enum guard_extent {
    GUARD_TREE,    /* the path and all below it */
    GUARD_ENTRY,   /* the path alone */
    GUARD_ROTATED, /* the path, and its name followed by a dot and more */
};

struct guard {
    enum guard_kind kind;
    enum guard_extent extent;
    const char
        *path; /* a real path, a floating shell pattern such as ".envrc", or "@" and an abstract name */
    size_t length;
    uint64_t initial;   /* see guard_initial */
    enum action action; /* deny always holds; ask yields to a user's rule that names the path */
    unsigned access;
    const char *reason;
    const struct guard *_Atomic next;
    const struct guard *_Atomic next_keyless; /* see guard_project_key */
};

/* A list that only grows. Any thread may search it or add to it at any time. */
struct guards;

struct guards *guards_new(const struct places *places);
void guards_free(struct guards *guards);
const struct places *guards_places(const struct guards *guards);

/* Guards a real path or a floating name as it is written. Kinds that deny must be added before all others. */
void guards_add(struct guards *guards, enum guard_kind kind, enum guard_extent extent, const char *path);
/*
 * Guards a name along with its target and the symlinks between, since replacing any of them changes what is
 * read. `name` is absolute, or relative to `real_base`.
 */
void guards_add_resolved(struct guards *guards, enum guard_kind kind, enum guard_extent extent,
                         const char *real_base, const char *name);
/* For each of the space-separated names: the same from `real_base`, or guards_add if that is NULL. */
void guards_add_list(struct guards *guards, enum guard_kind kind, const char *real_base, const char *names);
/*
 * Puts off the guards that cost file reads to find. `finder` adds them, once, before the first question about
 * a write is answered, and so before a run has changed anything. Other threads wait for it.
 */
void guards_defer(struct guards *guards, void (*finder)(struct guards *guards));

/* The start of a list that holds every guard on `access`, among others. Follow `next`. */
const struct guard *guards_first(struct guards *guards, unsigned access);
/* The strictest guard on a real path for one access, or NULL. */
const struct guard *guards_find(struct guards *guards, const char *real, unsigned access);
/* Whether a guard on `access` names a real folder or something below it. */
bool guards_lie_below(struct guards *guards, const char *folder, unsigned access);
/* Whether floating guards are off below a real path, because packages are unpacked there. */
bool guards_exempt(const struct guards *guards, const char *real);
