/*
 * Where the `.git` files and configs that runs have written lead. A later run could otherwise put a symlink
 * or another repository there unseen, since nothing at that place tells that git will look at it. The record
 * is a file for each project in permwrap's state folder.
 */
#pragma once

#include "policy/base/places.h"

enum git_link_kind {
    GIT_LINK_FOLDER, /* to a git directory or a work tree */
    GIT_LINK_REMOTE, /* to a folder or, as git would accept too, a `.git` file of any name */
    GIT_LINK_CONFIG, /* to its own git directory, because it names programs, which may lie anywhere */
};

struct git_link {
    enum git_link_kind kind;
    const char *from;
    const char *to;
};

struct git_links {
    struct git_link *items;
    size_t count;
};

const char *git_links_file(struct arena *arena, const struct places *places);
/* A missing record is empty. */
struct git_links git_links_load(struct arena *arena, const char *file);
/* Adds links. Those from the file `replaced`, which may be NULL, and from files that are gone are dropped. */
int git_links_save(const char *file, const char *replaced, const struct git_links *added);
