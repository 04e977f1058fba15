#include "supervisor/monitor/git/review.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/table.h"
#include "policy/base/text.h"
#include "policy/decide/files/file.h"
#include "policy/discover/named_files.h"
#include "policy/knowledge/git/config_files.h"
#include "policy/knowledge/git/keys.h"
#include "supervisor/kernel/tree.h"
#include "supervisor/monitor/git/follow.h"

struct git_review git_review_for(struct authorization *auth) {
    return (struct git_review){.auth = auth, .arena = auth->arena, .tracker = policy_git(auth->plan->policy)};
}

struct git_entry git_entry_at(const struct git_review *review, const char *real,
                              const struct git_dir_test *test) {
    struct git_entry entry = {.real = real};
    entry.file = git_tracker_classify(review->tracker, review->arena, real, test, &entry.git_dir);
    return entry;
}

struct git_entry git_entry_of_link(const struct git_review *review, const char *real,
                                   const struct git_dir_test *test) {
    struct git_entry entry = git_entry_at(review, real, test);
    /* pnpm links a package named commondir. Where git would not read it, HEAD's arrival is judged instead. */
    if (entry.file == GIT_FILE_COMMONDIR &&
        !git_has_head(review->arena, git_review_source(review, entry.git_dir)) &&
        !git_tracker_is_inside(review->tracker, review->arena, real, test)) {
        entry.file = GIT_FILE_NONE;
    } else if (!entry.file && git_tracker_is_inside(review->tracker, review->arena, real, test)) {
        entry.file = GIT_FILE_INSIDE;
    }
    return entry;
}

const char *git_review_source(const struct git_review *review, const char *real) {
    const char *below = real && review->to ? path_below(real, review->to) : NULL;
    return below ? path_join(review->arena, review->from, below) : real;
}

static int decide(struct git_review *review, const struct git_entry *entry, const struct git_settings *before,
                  const struct git_settings *after) {
    const struct judge judge = authorize_judge(review->auth);
    const struct file_facts facts = {
        .route = ROUTE_SYSCALL,
        .real = entry->real,
        .git = {.file = entry->file, .is_about_content = true, .before = before, .after = after}};
    struct ruling ruling = RULING_EMPTY;
    decide_file(&judge, &facts, ACCESS_WRITE, &ruling);
    if (review->depth > 0) {
        return ruling.deciding.action == ACTION_ALLOW ? 0 : -EACCES;
    }
    return authorize(review->auth, &ruling, 0);
}

int git_review_name(struct git_review *review, const char *real) {
    return decide(review, &(struct git_entry){.real = real}, NULL, NULL);
}

static int review_settings(struct git_review *review, const struct git_entry *entry,
                           const struct git_settings *before, struct git_settings *after) {
    struct table known = {0};
    for (size_t i = 0; i < before->count; i++) {
        table_add(&known, review->arena, git_setting_text(review->arena, &before->items[i]));
    }
    int result = 0;
    for (size_t i = 0; i < after->count && authorize_goes_on(result); i++) {
        struct git_setting *setting = &after->items[i];
        bool is_new = !table_find(&known, git_setting_text(review->arena, setting));
        result = authorize_worse(result, git_follow(review, entry, setting, is_new));
    }
    return authorize_goes_on(result) ? authorize_worse(result, decide(review, entry, before, after)) : result;
}

static int stop_at_file(void *context, const char *below, const struct statx *info) {
    (void)context;
    (void)below;
    return S_ISDIR(info->stx_mode) ? 0 : -ENOTEMPTY;
}

static bool has_content(const char *path) {
    struct stat info;
    if (lstat(path, &info) < 0) {
        return errno != ENOENT && errno != ENOTDIR;
    }
    return !S_ISDIR(info.st_mode) || tree_visit(AT_FDCWD, path, stop_at_file, NULL) < 0;
}

/* Takes a list of guards that are about to apply. What they cover already was written without them. */
static int review_named(struct git_review *review, struct guards *named) {
    int result = 0;
    for (const struct guard *guard = guards_first(named, ACCESS_WRITE); guard && authorize_goes_on(result);
         guard = guard->next) {
        const struct guard *known =
            guards_find(policy_guards(review->auth->plan->policy), guard->path, ACCESS_WRITE);
        review->announces |= !known;
        if (!known && has_content(guard->path)) {
            result =
                authorize_worse(result, git_review_name(review, arena_strdup(review->arena, guard->path)));
        }
    }
    guards_free(named);
    return result;
}

const char *git_template_of(const struct git_review *review, const struct git_entry *entry) {
    const char *folder =
        entry->file == GIT_FILE_HOOK ? git_template_folder(review->arena, review->auth->plan->places) : NULL;
    const char *file =
        folder ? path_join(review->arena, folder, path_below(entry->real, entry->git_dir)) : NULL;
    struct stat info;
    return file && stat(file, &info) == 0 && S_ISREG(info.st_mode) ? file : NULL;
}

static int review_hook(struct git_review *review, const struct git_entry *entry, struct git_bytes bytes) {
    const char *template = git_template_of(review, entry);
    char *text = NULL;
    size_t length = 0;
    if (!template || file_read(review->arena, template, GIT_MAX_FILE_BYTES, &text, &length) < 0 ||
        length != bytes.length || memcmp(text, bytes.data, length) != 0) {
        return git_review_name(review, entry->real);
    }
    const char *tree = git_repository_at(review->arena, entry->git_dir).tree;
    struct guards *named = guards_new(review->auth->plan->places);
    guard_files_of_script(named, GUARD_GIT_NESTED, git_review_source(review, tree ? tree : entry->git_dir),
                          template);
    return review_named(review, named);
}

/* The lines from the first to the last that `before` lacks there. The others may hold passwords. */
static const char *changed_lines(struct arena *arena, const char *before, const char *after) {
    for (size_t length;
         length = strcspn(after, "\n") + 1, after[length - 1] && strncmp(before, after, length) == 0;) {
        before += length;
        after += length;
    }
    size_t kept = strlen(after);
    for (size_t old = strlen(before), new = kept; old &&new &&before[--old] == after[--new];) {
        kept = after[new] == '\n' ? new : kept;
    }
    return arena_strndup(arena, after, kept);
}

int git_review_bytes(struct git_review *review, const struct git_entry *entry, struct git_bytes before,
                     struct git_bytes after) {
    if (entry->file == GIT_FILE_HOOK) {
        return review_hook(review, entry, after);
    }
    const struct places *places = review->auth->plan->places;
    struct git_settings old = {0};
    struct git_settings new = {0};
    int result = git_settings_of(review->arena, places, entry->file, after, &new);
    bool is_plain = true;
    for (size_t i = 0; i < new.count; i++) {
        is_plain &= git_setting_is_harmless(&new.items[i]) && !git_follows(&new.items[i]);
    }
    if (result == 0 && before.data == after.data) {
        old = new;
    } else if (result == 0 && !is_plain) {
        result = git_settings_of(review->arena, places, entry->file, before, &old);
    }
    struct git_setting *last = new.count &&before.data != after.data ? &new.items[new.count - 1] : NULL;
    if (last && strcmp(last->key, GIT_KEY_INVALID) == 0) {
        last->value = changed_lines(review->arena, before.data, last->value);
    }
    return result < 0 ? git_review_name(review, entry->real) : review_settings(review, entry, &old, &new);
}

int git_review_symlink(struct git_review *review, const struct git_entry *entry, const char *text) {
    /* git makes these itself: to see whether it can, and for core.preferSymlinkRefs. */
    bool is_gits_own =
        strcmp(text, "testing") == 0 || (starts_with(text, "refs/") && !path_climbs(text, false));
    if (!entry->file || (entry->file == GIT_FILE_INSIDE && is_gits_own)) {
        return 0;
    }
    struct git_settings settings = {0};
    git_settings_add(&settings, review->arena,
                     entry->file == GIT_FILE_DOT_GIT ? GIT_KEY_REPOSITORY : GIT_KEY_SYMLINK, text);
    review->announces |= entry->file != GIT_FILE_DOT_GIT;
    return review_settings(review, entry, &(struct git_settings){0}, &settings);
}

int git_review_symlink_at(struct git_review *review, const struct git_entry *entry, int folder,
                          const char *name) {
    char text[PATH_MAX];
    ssize_t length = readlinkat(folder, name, text, sizeof text);
    return length < 0 ? -errno
                      : git_review_symlink(review, entry, arena_strndup(review->arena, text, (size_t)length));
}

int git_review_meeting(struct git_review *review, struct git_repository repository) {
    repository.tree = git_review_source(review, repository.tree);
    repository.git_dir = git_review_source(review, repository.git_dir);
    repository.common_dir = git_review_source(review, repository.common_dir);
    if (repository.tree) {
        git_tracker_survey(review->tracker, path_join(review->arena, repository.tree, ".git"));
    }
    git_tracker_survey(review->tracker, path_join(review->arena, repository.common_dir, "config"));
    struct guards *named = guards_new(review->auth->plan->places);
    git_survey_nested(named, &repository);
    return review_named(review, named);
}

int git_review_record(struct git_review *review) {
    int result = review->links.count ? git_tracker_record(review->tracker, NULL, &review->links, false) : 0;
    if (result < 0) {
        authorize_refuse(review->auth, arena_printf(review->arena, "writing %s", review->links.items->from),
                         arena_printf(review->arena, "cannot record where it leads in %s: %s",
                                      review->auth->plan->places->state_dir, strerror(-result)),
                         false);
    }
    return result < 0 ? -EACCES : 0;
}

void git_review_finish(struct git_review *review, const char *real) {
    git_tracker_record(review->tracker, real, &review->links, review->announces);
    git_tracker_forget(review->tracker);
}
