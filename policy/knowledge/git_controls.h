/* The files that make git run programs, in the repository as it is now. */
#pragma once

#include "policy/base/arena.h"
#include "policy/base/places.h"

struct git_control {
    const char *directory; /* real */
    const char *name;
    bool exact; /* the entry itself, but not what it holds */
};

size_t git_controls(struct arena *arena, const struct places *places, struct git_control **ret_controls);
/* The real path that a one-line file of git's points to, or NULL. */
const char *git_pointer(struct arena *arena, const char *directory, const char *name, const char *prefix);
/* Where a work tree's `.git` leads, whether or not a repository is there. */
const char *git_dir_named(struct arena *arena, const char *tree);
/* The last value of a key in a git directory's config, whatever its section; or NULL. */
const char *git_config_value(struct arena *arena, const char *git_dir, const char *key);
/* The files that a config's text includes, whatever the condition. */
size_t git_config_includes(struct arena *arena, const char *text, const char ***ret_names);
/* The value of the next `key = value` line of a config's text, or NULL. Moves *cursor past it. */
const char *git_config_next(struct arena *arena, const char **cursor, const char *key);
