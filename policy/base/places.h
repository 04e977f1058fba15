/* Where things are. Every path is absolute and real, though it need not exist. */
#pragma once

#include <stdbool.h>

#include "policy/base/path.h"

/* In runtime_dir: a symlink by which `permwrap watch` tells runs of its asker. */
#define WATCH_ASKER_LINK "watch.asker"

struct places {
    const char *cwd;
    const char *home;
    const char *home_as_set; /* $HOME before symlinks are resolved */
    /* Without a project (in HOME or above) this names a folder that never exists: all is external. */
    const char *project;
    bool has_project;
    const char *project_key; /* a file name that stands for the project in permwrap's own folders */

    const char *agent_dir;     /* $PI_CODING_AGENT_DIR or ~/.pi/agent */
    const char *config_home;   /* $XDG_CONFIG_HOME */
    const char *config_dir;    /* $XDG_CONFIG_HOME/permwrap */
    const char *state_dir;     /* $XDG_STATE_HOME/permwrap: the log, trust and saved approvals */
    const char *cache_dir;     /* $XDG_CACHE_HOME/permwrap */
    const char *runtime_dir;   /* $XDG_RUNTIME_DIR/permwrap, else state_dir/run: session sockets */
    const char *project_cache; /* in cache_dir: stands in for the caches of the tools that the project runs */
    const char *temp_dir;      /* the project's private TMPDIR */
    const char *link_dir;      /* beside it: names for the shim that LD_PRELOAD can hold */
    const char *journal_dir;   /* in state_dir: what commands changed, and the old versions */
    const char *rename_locks;  /* in state_dir: the file by which the renames of several runs take turns */
    const char *asker;         /* --asker, with its symlinks kept; or NULL */
    const char *watch_asker;   /* likewise, that of a running `permwrap watch` */
    const char *log_file;
    const char *program;     /* the permwrap executable */
    const char *lib_dir;     /* PREFIX/lib/permwrap: the shim and the agents' plugins */
    struct path_links links; /* on the way to the folders of the policy and the records */

    /* The repository around the project at start, or NULL. */
    const char *work_tree;
    const char *git_dir;
    const char *git_common_dir;
    /*
     * Yields what `git config --list --null` prints for the text of a config. Returns 0; -EINVAL if git
     * rejects the text, with what came before the bad line; -ENOENT if there is no git; or another -errno.
     */
    int (*list_git_config)(struct arena *arena, const struct places *places, const char *text, size_t length,
                           char **ret_list, size_t *ret_length);
    bool (*is_inside_run)(void); /* where state_dir is closed */
};

/* Whether commands may make an entry at a real path with no rule that says so. */
bool places_are_open_at(const struct places *places, const char *real);
