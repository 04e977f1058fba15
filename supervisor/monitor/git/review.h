/*
 * Gathers the facts about what is to come under one of git's names, and has the policy decide. The functions
 * return 0, -errno or NEEDS_PROMPT.
 */
#pragma once

#include "policy/discover/git/survey.h"
#include "policy/discover/git/tracker.h"
#include "policy/knowledge/git/contents.h"
#include "supervisor/monitor/authorize/authorize.h"

struct git_review {
    struct authorization *auth;
    struct arena *arena;
    struct git_tracker *tracker;
    /* If a folder is being moved: what will be below `to` is still below `from`. */
    const char *from;
    const char *to;
    /* Above 0, this only finds out whether a temporary repository is harmless, and asks nobody. */
    int depth;

    struct git_links links; /* those that the change makes or keeps */
    bool announces;         /* it changes which files a repository names */
};

/* A real path, and what git_tracker_classify says of it. */
struct git_entry {
    const char *real;
    enum git_file file;
    const char *git_dir;
};

struct git_review git_review_for(struct authorization *auth);
struct git_entry git_entry_at(const struct git_review *review, const char *real,
                              const struct git_dir_test *test);
/* The same for a symlink, or a folder that may hold some. */
struct git_entry git_entry_of_link(const struct git_review *review, const char *real,
                                   const struct git_dir_test *test);
/* Where that which will be at a path is now. */
const char *git_review_source(const struct git_review *review, const char *real);

/* For something whose content cannot be judged. */
int git_review_name(struct git_review *review, const char *real);
/* The file in the user's template that git would copy to a hook's place, or NULL. */
const char *git_template_of(const struct git_review *review, const struct git_entry *entry);
/* For a file that git_file_has_settings, or a hook. If `before` is `after`, the file is being moved. */
int git_review_bytes(struct git_review *review, const struct git_entry *entry, struct git_bytes before,
                     struct git_bytes after);
/* For a symlink in a folder, or with an empty name for a handle on one. */
int git_review_symlink_at(struct git_review *review, const struct git_entry *entry, int folder,
                          const char *name);
int git_review_symlink(struct git_review *review, const struct git_entry *entry, const char *text);
/* A work tree and a git directory come together. Files that its configs name there were written unguarded. */
int git_review_meeting(struct git_review *review, struct git_repository repository);

/* Call the first once all is allowed and before the change, the second after it. `real` may be NULL. */
int git_review_record(struct git_review *review);
void git_review_finish(struct git_review *review, const char *real);
