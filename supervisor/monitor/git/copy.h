/* What was judged goes into a new file that no command has open or knows by another name. */
#pragma once

#include <sys/stat.h>

#include "policy/knowledge/git/contents.h"

struct git_copy {
    struct git_bytes bytes;
    struct stat info; /* its mode, owner and modification time */
};

/* Reads a regular file through any kind of descriptor. These return 0 or -errno. */
int git_copy_read(struct arena *arena, int handle, struct git_copy *ret_copy);
/* Puts the copy under a name in one step, with the flags of renameat2 other than RENAME_EXCHANGE. */
int git_copy_install(const struct git_copy *copy, int folder, const char *name, unsigned flags);
/* The same, but what had the name goes to `other_name`. */
int git_copy_exchange(const struct git_copy *copy, int folder, const char *name, int other_folder,
                      const char *other_name);
