#include "supervisor/monitor/git/folders.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>

#include "policy/base/file.h"
#include "policy/base/text.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/kernel/tree.h"
#include "supervisor/monitor/git/copy.h"

struct walk {
    struct git_review *review;
    const char *top;         /* where the walk is to end up */
    const char *new_git_dir; /* or NULL */
    bool trusts_nothing;     /* not even what is guarded where it lies now */
    int result;
};

static bool will_be_git_dir(void *context, struct arena *arena, const char *folder) {
    const struct walk *walk = context;
    const struct git_review *review = walk->review;
    return same_text(folder, walk->new_git_dir) ||
           (git_tracker_guards(review->tracker, folder) &&
            (ends_with(folder, "/.git") || git_is_directory(arena, git_review_source(review, folder))));
}

static int review_file(struct walk *walk, const struct git_entry *entry, const char *source,
                       bool was_guarded) {
    struct git_review *review = walk->review;
    AUTO_FD int folder =
        handle_open(AT_FDCWD, path_parent(review->arena, source), O_DIRECTORY, RESOLVE_NO_SYMLINKS);
    AUTO_FD int handle = folder < 0 ? -1 : handle_open(folder, path_basename(source), O_NOFOLLOW, 0);
    struct git_copy copy;
    if (handle < 0 || git_copy_read(review->arena, handle, &copy) < 0) {
        return git_review_name(review, entry->real);
    }
    int result =
        git_review_bytes(review, entry, was_guarded ? copy.bytes : (struct git_bytes){"", 0}, copy.bytes);
    if (result == 0 && !was_guarded && git_copy_install(&copy, folder, path_basename(source), 0) < 0) {
        return git_review_name(review, entry->real);
    }
    return result;
}

static int review_entry(struct walk *walk, const char *real, mode_t mode) {
    struct git_review *review = walk->review;
    const struct git_dir_test test = {will_be_git_dir, walk};
    const char *source = git_review_source(review, real);
    if (S_ISDIR(mode)) {
        bool is_new = (ends_with(real, "/.git") || ends_with(real, "/objects")) &&
                      (walk->trusts_nothing || !git_tracker_guards(review->tracker, source));
        const char *git_dir = ends_with(real, "/.git") ? real : path_parent(review->arena, real);
        return is_new && will_be_git_dir(walk, review->arena, git_dir)
                   ? git_review_trees_of(review, git_dir, NULL)
                   : 0;
    }
    __typeof__(git_entry_at) *classify = S_ISLNK(mode) ? git_entry_of_link : git_entry_at;
    const struct git_entry entry = classify(review, real, &test);
    if (!entry.file) {
        return 0;
    }
    bool was_guarded = !walk->trusts_nothing && classify(review, source, NULL).file == entry.file;
    if (S_ISREG(mode) && git_file_has_settings(entry.file)) {
        return was_guarded && !review->to ? 0 : review_file(walk, &entry, source, was_guarded);
    }
    bool may_lead_elsewhere = entry.file == GIT_FILE_TARGET || entry.file == GIT_FILE_ROUTE ||
                              (entry.file == GIT_FILE_DOT_GIT && review->to);
    if (was_guarded && !may_lead_elsewhere) {
        return 0;
    }
    if (S_ISREG(mode) && git_template_of(review, &entry)) {
        return review_file(walk, &entry, source, false);
    }
    if (S_ISLNK(mode) && entry.file != GIT_FILE_HOOK) {
        return git_review_symlink_at(review, &entry, AT_FDCWD, source);
    }
    bool is_inert = entry.file == GIT_FILE_FOLDER || entry.file == GIT_FILE_ROUTE;
    return is_inert ? 0 : git_review_name(review, real);
}

static int visit(void *context, const char *below, const struct statx *info) {
    struct walk *walk = context;
    struct git_review *review = walk->review;
    const struct authorization before = *review->auth;
    const size_t link_count = review->links.count;
    const struct arena used = *review->arena;
    walk->result = authorize_worse(
        walk->result, review_entry(walk, path_join(review->arena, walk->top, below), info->stx_mode));
    /* A tree may hold millions of files. */
    if (review->auth->ask_count == before.ask_count && review->auth->notice_count == before.notice_count &&
        review->auth->caller.program == before.caller.program && review->links.count == link_count) {
        arena_rewind(review->arena, used);
    }
    return authorize_goes_on(walk->result) ? 0 : walk->result;
}

static int walk_below(struct walk *walk, const char *top) {
    walk->top = top;
    int result = tree_visit(AT_FDCWD, git_review_source(walk->review, top), visit, walk);
    if (result < 0 && authorize_goes_on(walk->result)) {
        walk->result = authorize_worse(walk->result, git_review_name(walk->review, top));
    }
    return walk->result;
}

int git_review_trees_of(struct git_review *review, const char *git_dir, const char *common_dir) {
    common_dir = common_dir ? common_dir : git_common_dir(review->arena, git_review_source(review, git_dir));
    const char *tree = ends_with(git_dir, "/.git") ? path_parent(review->arena, git_dir) : NULL;
    int result = git_review_meeting(review, (struct git_repository){tree, git_dir, common_dir});
    const struct git_links links = git_tracker_links(review->tracker, review->arena, git_dir);
    for (size_t i = 0; i < links.count && authorize_goes_on(result); i++) {
        if (strcmp(links.items[i].to, git_dir) == 0 && ends_with(links.items[i].from, "/.git")) {
            tree = path_parent(review->arena, links.items[i].from);
            result = authorize_worse(
                result, git_review_meeting(review, (struct git_repository){tree, git_dir, common_dir}));
        }
    }
    return result;
}

int git_review_move(struct git_review *review, const char *from, const struct git_entry *to) {
    review->from = from;
    review->to = to->real;
    const struct git_links arriving = git_tracker_links(review->tracker, review->arena, to->real);
    const struct git_links leaving = git_tracker_links(review->tracker, review->arena, from);
    bool has_pointers = false;
    for (size_t i = 0; i < leaving.count; i++) {
        has_pointers |= path_below(leaving.items[i].from, from) != NULL;
    }
    bool gains_guards =
        git_tracker_guards(review->tracker, to->real) && !git_tracker_guards(review->tracker, from);
    if (!to->file && !arriving.count && !has_pointers && !gains_guards) {
        return 0;
    }
    struct walk walk = {.review = review};
    int result = walk_below(&walk, to->real);
    if (authorize_goes_on(result) && (to->file == GIT_FILE_DOT_GIT || gains_guards) &&
        will_be_git_dir(&walk, review->arena, to->real)) {
        result = authorize_worse(result, git_review_trees_of(review, to->real, NULL));
    }
    for (size_t i = 0; i < arriving.count && authorize_goes_on(result); i++) {
        if (arriving.items[i].kind == GIT_LINK_FOLDER && path_below(arriving.items[i].to, to->real)) {
            result = authorize_worse(result, git_review_trees_of(review, arriving.items[i].to, NULL));
        }
    }
    return result;
}

int git_review_new_git_dir(struct git_review *review, const char *folder) {
    int result = walk_below(&(struct walk){.review = review, .new_git_dir = folder}, folder);
    return authorize_goes_on(result) ? authorize_worse(result, git_review_trees_of(review, folder, NULL))
                                     : result;
}

int git_review_unguarded(struct git_review *review, const char *folder) {
    return walk_below(&(struct walk){.review = review, .trusts_nothing = true}, folder);
}
