/* O_PATH handles: what is judged and then acted on, so that no change of names comes between. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "policy/base/arena.h"

/* A name for one of this process's descriptors, for calls that take only a name. */
struct handle_link {
    char path[32];
};

/* Call it before handle_reopen or handle_read_link, in the process that will use them. Returns 0 or -errno.
 */
int handles_init(void);

/* openat2. Returns the descriptor or -errno, as do the others. */
int open_limited(int directory, const char *path, int flags, uint64_t resolve);
/* The same with O_PATH. */
int handle_open(int directory, const char *path, int flags, uint64_t resolve);
/* Opens the handle's file for real. */
int handle_reopen(int handle, int flags, mode_t mode);
struct handle_link handle_link(int handle);
/* Does not follow a symlink. An empty name stands for the handle itself. */
int handle_stat(int handle, const char *name, struct statx *ret_info);
int handle_stat_followed(const char *path, struct statx *ret_info);
/* What /proc/self/fd shows for it. -ENAMETOOLONG if that is longer than PATH_MAX. */
int handle_read_link(int handle, struct arena *arena, char **ret_text);

/*
 * For a real path that is too long for one syscall: opens a folder on its way, and moves `*path` on to the
 * rest. Returns -1 for a shorter path, or if that folder cannot be reached without a symlink.
 */
int handle_approach(const char **path);
/* For a file that is open only for reading: 1 if somebody has it open for writing, 0 if not, or -errno. */
int handle_has_writers(int fd);

bool same_file(const struct statx *a, const struct statx *b);
dev_t device_of(const struct statx *info);

enum filesystem { FILESYSTEM_PLAIN, FILESYSTEM_PROC, FILESYSTEM_MAY_IGNORE_CASE };
enum filesystem handle_filesystem(int handle, const struct statx *info);
/* Whether an open folder has the casefold flag of ext4, f2fs and tmpfs. The folders that are made in it get
 * it too. */
bool handle_folds_case(int folder);
/* If it has that flag, its whole disk counts as one that may ignore case. Not thread-safe. */
void handle_examine_disk(const char *folder);
