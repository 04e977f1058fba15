/* Descriptor ownership, and whole-file reads and writes. Failures are -errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/types.h>

#include "policy/base/arena.h"
#include "policy/base/error.h"
#include "policy/base/text.h"

/* Closes *fd if it is open, keeping errno. */
void close_fd(int *fd);
#define AUTO_FD __attribute__((cleanup(close_fd)))

static inline int take_fd(int *fd) {
    int taken = *fd;
    *fd = -1;
    return taken;
}

/* Reads a file and ends it with a NUL. -EFBIG past `limit` bytes. `ret_length` may be NULL. */
int file_read(struct arena *arena, const char *path, size_t limit, char **ret_text, size_t *ret_length);
/* The same, for what is left of an open file. */
int file_read_fd(struct arena *arena, int fd, size_t limit, char **ret_text, size_t *ret_length);
/* Adds what one read of up to `most` bytes brings. Returns how many that is. */
ssize_t file_read_more(int fd, struct text *text, size_t most);
/* The longest line that is taken from another program. */
enum { LINE_LIMIT = 64 << 20 };

/*
 * Replaces `line` with the stream's next one, less its newline. Returns 1, or 0 at the end of the stream, or
 * fails with the cause described, as it does for a line longer than LINE_LIMIT.
 */
int file_read_line(FILE *stream, struct text *line, struct error *error);
int file_write_all(int fd, const void *bytes, size_t length);
/* Returns a descriptor at the end of a new file without a name, which only its owner may open again. */
int file_in_memory(const void *bytes, size_t length);
/* A rename that replaces nothing. Where the disk cannot promise that, as on NFS, it looks first. */
int file_rename_new(int from_folder, const char *from, int to_folder, const char *to);
/* Copies what is left of one open file to another. */
int file_copy(int from, int to);
/* Gives an empty file all of another's content at no cost, where the disk can, as Btrfs and XFS do. */
bool file_clone(int from, int to);
/* A clone, or else a copy. Both files must be at their start. */
int file_duplicate(int from, int to);
/* Replaces a file in one step, through any symlink and keeping its mode. Makes its folder if need be. */
int file_replace(const char *path, const void *bytes, size_t length, mode_t new_mode);
/* mkdir -p; new folders are for the owner only. */
int file_make_dirs(const char *path);
/* When a file or its inode last changed, as text. Unlike the modification time, no program can set it. */
const char *file_change_time(struct arena *arena, const char *path);
