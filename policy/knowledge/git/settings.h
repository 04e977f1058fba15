/* What one of git's files says, as a list of keys and values. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "policy/base/arena.h"

/*
 * A config's key is as `git config --list` prints it, with section and name in lower case. What other files
 * say gets one of the keys below. Each has a space, and no key of a config's starts that way.
 */
#define GIT_KEY_REPOSITORY "uses the repository"  /* a `.git` file or symlink, or `commondir` */
#define GIT_KEY_REMOTE "uses the remote"          /* a URL in a place that expects the name of a remote */
#define GIT_KEY_EXEC "goes on to run"             /* an `exec` line of a rebase */
#define GIT_KEY_STRATEGY "merges by the strategy" /* git runs git-merge-VALUE */
#define GIT_KEY_APPLY "applies patches with"      /* options for `git apply` */
#define GIT_KEY_SYMLINK "is a symlink to"
#define GIT_KEY_INVALID "does not parse as a git config" /* the value is the text */

/* For approvals of one setting in one file. */
#define GIT_SURFACE "git_setting"

struct git_setting {
    const char *key;
    const char *value; /* NULL for a key that stands alone, which means true */
    /* A fact about the disk: the value names a folder whose content permwrap cannot vouch for. */
    bool leads_astray;
};

struct git_settings {
    struct git_setting *items;
    size_t count;
};

void git_settings_add(struct git_settings *settings, struct arena *arena, const char *key, const char *value);
/* The value that counts, which is the last; or NULL. */
const char *git_settings_value(const struct git_settings *settings, const char *key);
/* `patterns` are separated by spaces. A `*` in one stands for any text, dots included. */
bool git_key_matches(const char *key, const char *patterns);
/* For people, and for approvals: two settings never get the same text. It is not escaped. */
const char *git_setting_text(struct arena *arena, const struct git_setting *setting);
/* What an approval of a setting in a file, at a real path, is for. */
const char *git_approval_text(struct arena *arena, const char *file, const struct git_setting *setting);
/* The inverse, for the keys of a config. Returns the file, or NULL. */
const char *git_approval_parse(struct arena *arena, const char *text, struct git_setting *ret_setting);
