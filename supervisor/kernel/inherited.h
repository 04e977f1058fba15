/* The files that whoever started permwrap handed to the command, already open. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "policy/base/arena.h"

struct inherited {
    struct inherited_file {
        int fd;
        struct statx info;
        unsigned access;
    } * files;
    size_t count;
};

/* Lists the descriptors that an exec would pass on. */
void inherited_list(struct inherited *inherited, struct arena *arena);
/* Whether one of them is this file, open for at least this access. */
bool inherited_has(const struct inherited *inherited, const struct statx *info, unsigned access);
/* Closes this process's copies, so that a pipe ends when the command is done with it. Stderr stays. */
void inherited_close(const struct inherited *inherited);
/* Points a standard descriptor at /dev/null. */
void inherited_silence(int fd);
