/*
 * Which files of a git directory steer git, after gitrepository-layout(5). git takes any folder for a git
 * directory if it has the right entries, so names alone do not tell.
 */
#pragma once

#include "policy/base/places.h"

enum git_file {
    GIT_FILE_NONE,
    /* These are judged by what they say. */
    GIT_FILE_CONFIG,
    GIT_FILE_DOT_GIT,   /* a folder, or else a pointer to one */
    GIT_FILE_COMMONDIR, /* a pointer to the rest of the git directory */
    GIT_FILE_TODO,      /* the steps that a rebase has left */
    GIT_FILE_STRATEGY,
    GIT_FILE_APPLY_OPTIONS,
    GIT_FILE_REMOTE, /* the old way to define one */
    /* These are judged by their kind. */
    GIT_FILE_HOOK,
    GIT_FILE_FOLDER, /* it holds some of the others, so it must not be a symlink */
    GIT_FILE_TARGET, /* a pointer or a URL leads here, so it must be nothing but a folder */
    GIT_FILE_ROUTE,  /* a pointer or a URL leads through here, so it must not be a symlink */
    GIT_FILE_INSIDE, /* any other name in a git directory: git would write through a symlink there */
};

static inline bool git_file_has_settings(enum git_file file) {
    return file >= GIT_FILE_CONFIG && file <= GIT_FILE_REMOTE;
}

/* Answers for a real path whether it is, or is about to be, a git directory. */
struct git_dir_test {
    bool (*holds)(void *context, struct arena *arena, const char *folder);
    void *context;
};

/* What a real path is to git. `ret_git_dir` gets the folder that makes it so. */
enum git_file git_file_at(struct arena *arena, const char *real, struct git_dir_test test,
                          const char **ret_git_dir);
/*
 * Whether git could use a folder as it is on the disk. Beside objects and refs, HEAD is not needed, since a
 * linked work tree brings its own. What cannot be looked at counts as being there.
 */
bool git_is_directory(struct arena *arena, const char *folder);
bool git_has_head(struct arena *arena, const char *folder);
/* Whether a folder that is no git directory would become one by gaining the entry `name`. */
bool git_entry_completes(struct arena *arena, const char *folder, const char *name);
/* Whether a name is one of those that git_entry_completes can be true for. */
bool git_is_marker(const char *name);

/* Whether a real folder is for temporary files. Nobody runs git there, unless a pointer leads to it. */
bool git_is_throwaway(const struct places *places, const char *folder);
/* The real path that a one-line file of git's points to, or NULL. */
const char *git_pointer(struct arena *arena, const char *directory, const char *name, const char *prefix);
/* Where a work tree's `.git` leads, whether or not a repository is there. */
const char *git_dir_named(struct arena *arena, const char *tree);
/* Where a git directory keeps its config and hooks. */
const char *git_common_dir(struct arena *arena, const char *git_dir);
