/* What a piece of shell text runs and names. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "policy/base/arena.h"
#include "policy/rules/file_change.h"
#include "policy/shell/parse/limits.h"

/* Why a command is at least an ask, in pi-permission-system's words. */
#define FLOOR_UNPARSEABLE "<unparseable-bash-command>"
#define FLOOR_OPAQUE "<opaque-bash-wrapper>"
#define FLOOR_INDIRECT "<indirection-bash-wrapper>"

struct shell_command {
    const char *text;        /* as typed, without leading assignments and redirects */
    const char *program;     /* the first word, unquoted, with any directory */
    const char *const *argv; /* unquoted words, NULL-terminated; expansions stay as typed */
    /* The catch-all does not apply: a wrapper that only passes on, or a guess at what a command will run. */
    bool specific_only;
    bool open_ended;   /* xargs or the like may add arguments */
    const char *floor; /* the reason why this is at least an ask, or NULL */
    size_t first_path; /* its arguments among the script's paths */
    size_t path_count;
};

/* How much a word looks like a path. */
enum path_shape {
    SHAPE_PATH,  /* a redirect's target, or a word with a slash or a leading dot */
    SHAPE_NAME,  /* a bare word: a path if it exists or a rule names it */
    SHAPE_PROSE, /* a sentence, a script or a regex: a path only if it exists */
};

struct shell_path {
    const char *typed;
    unsigned access;
    const char *expanded; /* with ~, $HOME and $PWD replaced, where they are known */
    const char *base;     /* the working directory at that point, or NULL if it is unknown */
    enum path_shape shape;
    enum file_change change;
    bool mentioned;     /* it is only text to the program, as in `echo .env` */
    bool only_found;    /* the program looks the name up and opens nothing, as `cd` and `stat` do */
    size_t word;        /* where it is in its command's argv; 0 unless it is a whole word */
    bool write_guessed; /* nothing is known of the program, so `access` assumes the most */
};

struct shell_script {
    bool parsed;
    bool too_large;                 /* past a limit, and so not parsed */
    bool has_bare_redirect;         /* one without a command, such as `> file` */
    struct shell_command *commands; /* wrappers and what they wrap alike */
    size_t command_count;
    struct shell_path *paths;
    size_t path_count;
};

struct command_effects;
struct policy;

/* Where a text will run. Any member may be NULL. */
struct shell_context {
    const char *cwd;
    const char *home;
    const struct policy *policy;
    const struct command_effects *(*effects)(const struct policy *policy, const char *program);
};

/* Neither looks at the disk. */
const struct shell_script *shell_analyse(struct arena *arena, const struct shell_context *context,
                                         const char *text);
const struct shell_script *shell_analyse_argv(struct arena *arena, const struct shell_context *context,
                                              const char *const *argv);
/* Reads text without a policy or a look at the disk. */
const struct shell_script *shell_read(struct arena *arena, const char *text);
/* The text that a `sh -c` argv will run, or NULL if argv is something else. */
const char *shell_payload(const char *const *argv);

/* The pattern that an approval of this command's text would grant: `git push *` for `git push origin`.
 * It is the text itself where nothing wider is safe. */
const char *shell_suggest(struct arena *arena, const char *text);
