/* A tree that is to be searched: which of its files to keep from the searcher, and whether that still holds.
 */
#pragma once

#include "policy/knowledge/searchers.h"
#include "supervisor/kernel/landlock.h"
#include "supervisor/search/listing.h"

enum search_ruling { SEARCH_UNSURE, SEARCH_WITHHOLD, SEARCH_ALLOW };

/* What the trees of one search share. */
struct survey {
    struct arena *arena;
    const struct places *places;
    const struct search_request *request; /* or NULL, if nothing is known of the searcher */
    struct suspects suspects;
    /* Puts a suspect to the policy. */
    enum search_ruling (*weigh)(void *context, const char *real, bool is_folder);
    void *context;
    long deadline_ms; /* from survey_deadline */

    unsigned steps;
    size_t opens;          /* an estimate of those that the search will make */
    const char **pointing; /* the real paths of the folders that have an ENTRY_POINTER */
    size_t pointing_count;
};

long survey_deadline(void);
/* To be asked at each small step. */
bool survey_is_overdue(struct survey *survey);

struct search_tree {
    int root; /* a handle */
    const char *real;
    struct tree_folder *folders; /* each after the one that it is in */
    size_t count;
    struct table withheld; /* real paths: those files, and the folders above them */
};

/*
 * Goes through all of a tree, of which `root` and `real` are set. False if Landlock cannot hold the policy
 * there, or if that would take longer than the traps that it saves.
 */
bool search_tree_survey(struct search_tree *tree, struct survey *survey);
/* Lets every folder be listed, and grants `rights` on every file that is not withheld. */
bool search_tree_grant(const struct search_tree *tree, struct arena *arena, const struct landlock *landlock,
                       uint64_t rights);
/* Whether no name in it has changed, even for a moment, since the survey. */
bool search_tree_is_unchanged(const struct search_tree *tree, struct arena *arena);
