/* The programs that search a tree, and the options with which they do nothing but read it and print. */
#pragma once

#include <stdbool.h>

#include "policy/base/arena.h"

/* The status after an error, such as a file that could not be read. A higher one is not a searcher's own. */
enum { SEARCHER_TROUBLE = 2 };

struct searcher {
    const char *names;
    /* Letters, and then words, that stand alone or take a value. All other options are unknown. */
    const char *letters;
    const char *value_letters;
    const char *words;
    const char *value_words;
    const char *give_pattern; /* options after which the first operand is no pattern */
    const char *descend;      /* one of these makes it search a tree; NULL if it always does */
    const char *only_list;    /* with one of these it opens no file; NULL if it never opens one */
    const char *ignore_less;  /* NULL if it reads no ignore files */
    const char *config;       /* a variable that names a file with more options */
    enum { SYNTAX_OPTIONS, SYNTAX_EXPRESSION } syntax;
    bool searches_input;  /* without an operand, if the input is a file, a pipe or a socket */
    bool outlives_reader; /* a closed pipe is no failure for it */
};

/* What one command line asks of a searcher. */
struct search_request {
    const struct searcher *searcher;
    const char *const *argv;
    const char **operands;
    size_t operand_count; /* 0 stands for the working directory */
    bool descends;        /* into the folders among them */
    bool opens_files;
    bool obeys_ignore_files;
    const char *const *link_check; /* in `argv`, the option that refuses symlinks at each open; or NULL */
};

/* The files that say what to ignore, in a searched folder or above it. */
extern const char IGNORE_FILES[];
/* The same, in the user's config folder. */
extern const char USER_IGNORE_FILES[];

/* For the real path of a program, which may be an agent that holds a searcher. NULL for any other. */
const struct searcher *searcher_identify(const char *real, const char *const *argv);
/* False if it may do more than search the operands, or follow a symlink, or if that is not known. */
bool searcher_read(struct arena *arena, const struct searcher *searcher, const char *const *argv,
                   const char *const *environment, struct search_request *ret_request);
/*
 * The command line without `link_check`, if that gives the same output while no name changes and no ignore
 * file is reached through a symlink. Otherwise the command line as it is. `real` is the program.
 */
const char *const *searcher_without_link_check(struct arena *arena, const char *real,
                                               const struct search_request *request);
/* A guess, for estimates of cost: whether the search will stay out of a folder with this name. */
bool searcher_may_skip(const struct search_request *request, const char *name);
/* Whether a path that a searcher opens is one that it was given, and so not one that it has come across. */
bool searcher_was_given(const char *const *argv, const char *path);
