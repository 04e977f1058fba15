/* What git does with each key of a config. The source is git-config(1), as of git 2.55. */
#pragma once

#include "policy/knowledge/git/settings.h"

/* Whether a setting cannot make git start a program, send a credential elsewhere or write outside. */
bool git_setting_is_harmless(const struct git_setting *setting);

/* How git uses a value that can name files. */
enum git_use {
    GIT_USE_NONE,
    GIT_USE_COMMAND,     /* shell text or a program, run at the top of the work tree */
    GIT_USE_HOOKS,       /* a folder of hooks */
    GIT_USE_TEMPLATES,   /* a folder that is copied into each new repository */
    GIT_USE_INCLUDE,     /* another config */
    GIT_USE_READ,        /* a file that git only reads */
    GIT_USE_WORK_TREE,   /* core.worktree */
    GIT_USE_REPOSITORY,  /* a git directory */
    GIT_USE_URL,         /* a remote, which may be a folder on this machine */
    GIT_USE_REMOTE_NAME, /* a URL too, unless a remote has that name */
};

enum git_use git_key_use(const char *key);
/* The shell text of a setting that is used as a command, or NULL. */
const char *git_setting_command(const struct git_setting *setting);
/* The path that a URL stands for, or NULL if it is not on this machine. */
const char *git_url_path(const char *url);

/* Patterns for the keys that name the authorities which git trusts. */
#define GIT_STORE_KEYS "http.sslcainfo http.*.sslcainfo"
