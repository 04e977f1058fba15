/* Path names. Only resolving and finding look at the disk. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "policy/base/arena.h"

/* What follows `directory/` in `path`: "" for the directory itself, NULL for a path elsewhere. */
const char *path_below(const char *path, const char *directory);
const char *path_basename(const char *path);
/* Whether a path has a ".." component; with `after_name`, one that undoes part of the path itself. */
bool path_climbs(const char *path, bool after_name);
/* The number in a real path of the form /proc/PID or /proc/PID/..., else 0. */
int path_proc_pid(const char *real);
/* The parent of an absolute path; that of "/" is "/". */
char *path_parent(struct arena *arena, const char *path);
/* `path` made absolute against `base`, without ".", "..", doubled or final slashes. */
char *path_join(struct arena *arena, const char *base, const char *path);
/*
 * The real name of a path, or the one it would get if it were created: symlinks are followed, dangling
 * ones too, and what does not exist is kept as written. A relative path starts at the working directory.
 */
__attribute__((returns_nonnull)) char *path_resolve(struct arena *arena, const char *path);
/* The same from a real directory. NULL if it would follow a symlink below `distrusted`, which may be NULL. */
char *path_resolve_from(struct arena *arena, const char *real_base, const char *path, const char *distrusted);

/* The real names of symlinks. Whoever can replace one decides where a path through it leads. */
struct path_links {
    const char **names;
    size_t count;
};
/* Resolves from a real directory, and adds each symlink that it follows to `links`. */
__attribute__((returns_nonnull)) char *path_trace(struct arena *arena, const char *real_base,
                                                  const char *path, struct path_links *links);
/* The absolute name of the file that a shell in `cwd` would run for `name`, or NULL. */
const char *path_find_program(struct arena *arena, const char *cwd, const char *name);
struct stat;
/* lstat of an absolute path that may be longer than PATH_MAX. Returns 0 or -errno. */
int path_lstat(const char *path, struct stat *ret_info);
/* What /proc adds to the name of a file that has been removed. */
#define PATH_REMOVED_MARK " (deleted)"

/* getcwd, but a directory that has been removed gives the name that it had. Sets errno if it fails. */
bool path_working_directory(char name[PATH_MAX]);
