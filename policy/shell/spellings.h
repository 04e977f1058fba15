/* The texts that one call of a program can go by, so that a rule written for one of them holds for all. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "policy/base/arena.h"

/* A zeroed list is empty. Once anything was added, `texts` is NULL-terminated. */
struct spellings {
    const char **texts;
    size_t count;
};

/* Adds a text unless it is there already. */
void spellings_add(struct spellings *list, struct arena *arena, const char *text);
/*
 * Adds a call under one name: with its arguments plain and quoted, as `git push` for `git-push`, and without
 * the options before a subcommand. With `strict`, only options that the tool table lists are left out.
 */
void spellings_add_call(struct spellings *list, struct arena *arena, const char *name,
                        const char *const *argv, bool strict);
/*
 * Adds a call under every name that `program` suggests: itself, its basename, the same without a version,
 * and those of the script or program that it runs without an exec (`node /usr/bin/npm`, `busybox rm`).
 */
void spellings_add_suspects(struct spellings *list, struct arena *arena, const char *program,
                            const char *const *argv);

/* A call's subcommand, past any options before it, or "". `name` is a basename. */
const char *subcommand_of_call(struct arena *arena, const char *name, const char *const *argv);
/* The argv of what an interpreter or a loader is told to run, or NULL. `name` is a basename. */
const char *const *hosted_argv(struct arena *arena, const char *name, const char *const *argv);
