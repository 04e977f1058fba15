/* The lines of a log and its rotated files, in either direction, through a window of bounded size. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "policy/base/error.h"
#include "policy/base/text.h"

/* Without its newline. Of a line too long to be a record, only one end is seen. */
struct line {
    const char *text;
    size_t length;
    size_t file;
    off_t offset;
};

struct log_source {
    int fd;
    ino_t inode;
    off_t size; /* when last looked at; reading stops there */
    off_t done; /* lines_forward goes on from here */
};

struct lines {
    const char *path;
    struct log_source *files; /* oldest first */
    size_t count;
    char *window;
    int failure;    /* the errno of a read that failed */
    bool following; /* leave a last line without a newline for later */
};

/* Returns false to stop. */
typedef bool line_visitor(const struct line *line, void *context);

/* Opens every file at once, so that a rotation cannot move lines past us. No log is an empty log. */
int lines_open(struct lines *lines, const char *path, struct error *error);
/* Takes in what was written and rotated since. Call it after lines_forward. */
int lines_refresh(struct lines *lines, struct error *error);
void lines_close(struct lines *lines);

/* Makes lines_forward start at an offset in a file. */
void lines_seek(struct lines *lines, size_t file, off_t offset);
void lines_forward(struct lines *lines, line_visitor *visit, void *context);
void lines_backward(struct lines *lines, line_visitor *visit, void *context);
/* Reads a line again, into `buffer`. */
struct line lines_reread(struct lines *lines, struct line line, char *buffer);
