#include "policy/discover/git/tracker.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "policy/base/table.h"
#include "policy/base/text.h"
#include "policy/discover/git/survey.h"
#include "policy/knowledge/git/settings.h"

enum { MAX_SURVEYED = 8192 };

struct git_tracker {
    struct guards *guards;
    const struct places *places;
    const struct grant *approvals;
    size_t approval_count;

    pthread_mutex_t lock; /* for all below */
    struct arena names;
    const char *record_file;
    struct stat record_version;
    struct arena record;
    struct git_links links;
    struct table on_the_way; /* the ends of links, and the folders above those */

    bool is_stale; /* the project's repository has to be surveyed again */
    struct arena memory;
    struct table surveyed;
};

struct git_tracker *git_tracker_new(struct guards *guards, const struct grant *approvals, size_t count) {
    struct git_tracker *tracker = must_realloc(NULL, sizeof *tracker);
    *tracker = (struct git_tracker){.guards = guards,
                                    .places = guards_places(guards),
                                    .approvals = approvals,
                                    .approval_count = count,
                                    .lock = PTHREAD_MUTEX_INITIALIZER};
    return tracker;
}

void git_tracker_free(struct git_tracker *tracker) {
    if (tracker) {
        arena_free(&tracker->names);
        arena_free(&tracker->record);
        arena_free(&tracker->memory);
        free(tracker);
    }
}

static void forget_folders(struct git_tracker *tracker) {
    arena_reset(&tracker->memory);
    tracker->surveyed = (struct table){0};
}

static void load_record(struct git_tracker *tracker) {
    struct arena *arena = &tracker->record;
    arena_reset(arena);
    tracker->links = git_links_load(arena, tracker->record_file);
    tracker->on_the_way = (struct table){0};
    for (size_t i = 0; i < tracker->links.count; i++) {
        const struct git_link *link = &tracker->links.items[i];
        if (link->kind == GIT_LINK_CONFIG) {
            const struct git_repository repository = git_repository_at(arena, link->to);
            git_survey_nested(tracker->guards, &repository);
            continue;
        }
        for (const char *path = link->to; path[1] && table_add(&tracker->on_the_way, arena, path);) {
            path = path_parent(arena, path);
        }
    }
}

/* Another run may have written the record, and does so whenever it changes what a repository names. */
static void refresh(struct git_tracker *tracker) {
    bool is_first = !tracker->record_file;
    if (is_first) {
        guards_first(tracker->guards, ACCESS_WRITE); /* the project's own guards go first */
        tracker->record_file = git_links_file(&tracker->names, tracker->places);
    }
    for (size_t i = 0; is_first && i < tracker->approval_count; i++) {
        if (strcmp(tracker->approvals[i].surface, GIT_SURFACE) == 0) {
            git_survey_approval(tracker->guards, tracker->approvals[i].pattern);
        }
    }
    struct stat now = {0};
    stat(tracker->record_file, &now);
    const struct stat *known = &tracker->record_version;
    bool has_changed = now.st_ino != known->st_ino || now.st_size != known->st_size ||
                       memcmp(&now.st_ctim, &known->st_ctim, sizeof now.st_ctim) != 0;
    if (tracker->is_stale || (has_changed && !is_first)) {
        git_survey_project(tracker->guards);
    }
    if (tracker->is_stale || has_changed) {
        forget_folders(tracker);
        load_record(tracker);
    }
    tracker->record_version = now;
    tracker->is_stale = false;
}

static bool is_guarded(const struct git_tracker *tracker, const char *folder) {
    bool guarded = !git_is_throwaway(tracker->places, folder);
    for (size_t i = 0; !guarded && i < tracker->links.count; i++) {
        guarded = path_below(folder, tracker->links.items[i].to);
    }
    return guarded;
}

static void survey_folder(struct git_tracker *tracker, struct arena *arena, const char *folder) {
    struct stat info;
    struct git_repository repository = {0};
    int result = path_lstat(path_join(arena, folder, ".git"), &info);
    if (result != -ENOENT && result != -ENOTDIR) {
        repository = git_repository_of_tree(arena, folder);
        git_survey_nested(tracker->guards, &repository);
    }
    if (!same_text(folder, tracker->places->git_dir) && !ends_with(folder, "/.git") &&
        git_is_directory(arena, folder)) {
        repository = git_repository_at(arena, folder);
        git_survey_nested(tracker->guards, &repository);
    }
}

static bool is_above_repositories(const struct places *places, const char *folder) {
    return path_below(places->home, folder) || (places->work_tree && path_below(places->work_tree, folder));
}

void git_tracker_survey(struct git_tracker *tracker, const char *real) {
    struct arena arena = {0};
    pthread_mutex_lock(&tracker->lock);
    refresh(tracker);
    if (tracker->surveyed.count > MAX_SURVEYED) {
        forget_folders(tracker);
    }
    for (const char *folder = path_parent(&arena, real);
         !is_above_repositories(tracker->places, folder) && is_guarded(tracker, folder) &&
         table_add(&tracker->surveyed, &tracker->memory, folder);
         folder = path_parent(&arena, folder)) {
        survey_folder(tracker, &arena, folder);
    }
    pthread_mutex_unlock(&tracker->lock);
    arena_free(&arena);
}

void git_tracker_forget(struct git_tracker *tracker) {
    pthread_mutex_lock(&tracker->lock);
    forget_folders(tracker);
    pthread_mutex_unlock(&tracker->lock);
}

bool git_tracker_guards(struct git_tracker *tracker, const char *folder) {
    pthread_mutex_lock(&tracker->lock);
    bool guarded = is_guarded(tracker, folder);
    pthread_mutex_unlock(&tracker->lock);
    return guarded;
}

bool git_tracker_is_git_dir(struct git_tracker *tracker, struct arena *arena, const char *folder) {
    return git_tracker_guards(tracker, folder) &&
           (ends_with(folder, "/.git") || git_is_directory(arena, folder));
}

static bool is_git_dir_on_disk(void *tracker, struct arena *arena, const char *folder) {
    return git_tracker_is_git_dir(tracker, arena, folder);
}

static enum git_file classify_by_links(struct git_tracker *tracker, const char *real) {
    enum git_file file = GIT_FILE_NONE;
    pthread_mutex_lock(&tracker->lock);
    size_t count = table_find(&tracker->on_the_way, real) ? tracker->links.count : 0;
    for (size_t i = 0; i < count && file != GIT_FILE_TARGET; i++) {
        const struct git_link *link = &tracker->links.items[i];
        const char *below = link->kind == GIT_LINK_CONFIG ? NULL : path_below(link->to, real);
        struct stat info;
        if (below && (lstat(link->from, &info) == 0 || errno == EACCES)) {
            file = link->kind == GIT_LINK_REMOTE && !below[0] ? GIT_FILE_TARGET : GIT_FILE_ROUTE;
        }
    }
    pthread_mutex_unlock(&tracker->lock);
    return file;
}

static bool is_included_config(struct guards *guards, const char *real) {
    const struct guard *guard = guards_first(guards, ACCESS_WRITE);
    while (guard && !(guard->kind == GUARD_GIT_CONFIG && strcmp(guard->path, real) == 0)) {
        guard = guard->next;
    }
    return guard != NULL;
}

bool git_tracker_is_inside(struct git_tracker *tracker, struct arena *arena, const char *real,
                           const struct git_dir_test *test) {
    const struct git_dir_test asked = test ? *test : (struct git_dir_test){is_git_dir_on_disk, tracker};
    const char *folder = path_parent(arena, real);
    for (; !path_below(tracker->places->home, folder); folder = path_parent(arena, folder)) {
        if (asked.holds(asked.context, arena, folder)) {
            return true;
        }
    }
    return false;
}

enum git_file git_tracker_classify(struct git_tracker *tracker, struct arena *arena, const char *real,
                                   const struct git_dir_test *test, const char **ret_git_dir) {
    const struct git_dir_test on_disk = {is_git_dir_on_disk, tracker};
    enum git_file file = git_file_at(arena, real, test ? *test : on_disk, ret_git_dir);
    if ((file == GIT_FILE_DOT_GIT || file == GIT_FILE_COMMONDIR) && !git_tracker_guards(tracker, real) &&
        !git_tracker_guards(tracker, *ret_git_dir)) {
        file = GIT_FILE_NONE;
    }
    if (starts_with(path_basename(real), GIT_COPY_PREFIX)) {
        return GIT_FILE_TARGET;
    }
    if (file) {
        return file;
    }
    if (is_included_config(tracker->guards, real)) {
        *ret_git_dir = NULL;
        return GIT_FILE_CONFIG;
    }
    return classify_by_links(tracker, real);
}

struct git_links git_tracker_links(struct git_tracker *tracker, struct arena *arena, const char *real) {
    struct git_links found = {0};
    pthread_mutex_lock(&tracker->lock);
    refresh(tracker);
    for (size_t i = 0; i < tracker->links.count; i++) {
        const struct git_link *link = &tracker->links.items[i];
        if (path_below(link->from, real) || path_below(link->to, real)) {
            ARENA_PUSH(arena, found.items, found.count,
                       (struct git_link){link->kind, arena_strdup(arena, link->from),
                                         arena_strdup(arena, link->to)});
        }
    }
    pthread_mutex_unlock(&tracker->lock);
    return found;
}

static bool is_among(const struct git_link *link, const struct git_links *links) {
    for (const struct git_link *other = links->items; other < links->items + links->count; other++) {
        if (other->kind == link->kind && strcmp(other->from, link->from) == 0 &&
            strcmp(other->to, link->to) == 0) {
            return true;
        }
    }
    return false;
}

int git_tracker_record(struct git_tracker *tracker, const char *replaced, const struct git_links *added,
                       bool announces) {
    pthread_mutex_lock(&tracker->lock);
    refresh(tracker);
    bool differs = announces;
    for (size_t i = 0; i < added->count && !differs; i++) {
        differs = !is_among(&added->items[i], &tracker->links);
    }
    for (size_t i = 0; i < tracker->links.count && !differs; i++) {
        differs =
            same_text(tracker->links.items[i].from, replaced) && !is_among(&tracker->links.items[i], added);
    }
    int result = differs ? git_links_save(tracker->record_file, replaced, added) : 0;
    if (differs) {
        tracker->is_stale = true;
        refresh(tracker);
    }
    pthread_mutex_unlock(&tracker->lock);
    return result;
}
