#include "supervisor/monitor/git/follow.h"

#include <string.h>
#include <sys/stat.h>

#include "policy/base/text.h"
#include "policy/knowledge/git/config_files.h"
#include "policy/knowledge/git/keys.h"
#include "supervisor/monitor/git/folders.h"

enum { MAX_DEPTH = 3 };

struct step {
    struct git_review *review;
    const struct places *places;
    const struct git_entry *entry;
    struct git_setting *setting;
    bool is_new; /* to this place: a moved file's relative paths lead elsewhere */
};

static bool may_make_bare(const struct git_setting *setting) {
    return strcmp(setting->key, "core.bare") == 0 && !same_text(setting->value, "false");
}

bool git_follows(const struct git_setting *setting) {
    enum git_use use = git_key_use(setting->key);
    return may_make_bare(setting) ||
           (setting->value && (use == GIT_USE_REPOSITORY || use == GIT_USE_WORK_TREE ||
                               (use == GIT_USE_URL && git_url_path(setting->value))));
}

static void add_link(const struct step *step, enum git_link_kind kind, const char *to) {
    struct git_review *review = step->review;
    ARENA_PUSH(review->arena, review->links.items, review->links.count,
               (struct git_link){kind, step->entry->real, to});
}

/* The real name of an absolute path without "..", or NULL if a command could bend the way there. */
static const char *resolve(const struct step *step, const char *written) {
    struct path_links links = {0};
    const char *real = path_trace(step->review->arena, "/", git_review_source(step->review, written), &links);
    for (size_t i = 0; i < links.count; i++) {
        if (places_are_open_at(step->places, links.names[i]) || path_below(links.names[i], "/proc")) {
            return NULL;
        }
    }
    return links.count ? real : written;
}

/* The same for any path. In `a/../b` it matters where `a` leads, so that goes into the record too. */
static const char *destination(const struct step *step, const char *base, const char *text) {
    struct arena *arena = step->review->arena;
    const char *path = text[0] == '/' ? "/" : base;
    bool has_descended = false;
    for (const char *name; path && (name = next_field(arena, &text, '/'));) {
        bool climbs = strcmp(name, "..") == 0;
        if (climbs && has_descended) {
            if (!(path = resolve(step, path)) || git_is_throwaway(step->places, path)) {
                return NULL;
            }
            add_link(step, GIT_LINK_FOLDER, path);
        }
        has_descended = !climbs && (has_descended || (name[0] && strcmp(name, ".") != 0));
        path = path_join(arena, path, name);
    }
    return path ? resolve(step, path) : NULL;
}

/* Once it is in the record, a temporary folder is guarded like the project. Until now it was not. */
static bool is_harmless_place(const struct step *step, enum git_link_kind kind, const char *real) {
    struct git_review *review = step->review;
    add_link(step, kind, real);
    if (!step->is_new) {
        return true;
    }
    struct stat info;
    bool exists = lstat(git_review_source(review, real), &info) == 0;
    if (exists && !S_ISDIR(info.st_mode)) {
        return false;
    }
    if (!git_is_throwaway(step->places, real) || (review->to && path_below(real, review->to))) {
        return true;
    }
    struct git_review trial = {.auth = review->auth,
                               .arena = review->arena,
                               .tracker = review->tracker,
                               .depth = review->depth + 1,
                               .links = review->links};
    bool is_harmless = review->depth < MAX_DEPTH &&
                       git_tracker_record(review->tracker, NULL, &review->links, false) == 0 &&
                       (!exists || git_review_unguarded(&trial, real) == 0);
    review->links = trial.links;
    return is_harmless;
}

/* git runs at the top of the work tree. It also tries the name with ".git" added. */
static bool is_harmless_remote(const struct step *step, const char *path) {
    struct arena *arena = step->review->arena;
    const char *git_dir = step->entry->git_dir;
    const char *base = git_dir && ends_with(git_dir, "/.git") ? path_parent(arena, git_dir) : git_dir;
    /* The work tree of a submodule or of an included config could be anywhere. */
    if (!git_dir || strstr(git_dir, "/modules/") || strstr(git_dir, "/worktrees/")) {
        base = path_climbs(path, false) || strchr(path, '/') ? NULL : step->places->project;
    }
    path = path[0] == '~' ? git_setting_path(arena, step->places, NULL, path) : path;
    const char *real = path ? destination(step, base, path) : NULL;
    const char *longer =
        real ? destination(step, NULL,
                           arena_printf(arena, "%s.git", path_join(arena, base ? base : "/", path)))
             : NULL;
    return longer && is_harmless_place(step, GIT_LINK_REMOTE, real) &&
           is_harmless_place(step, GIT_LINK_REMOTE, longer);
}

static int follow_pointer(const struct step *step) {
    struct git_review *review = step->review;
    const char *folder = path_parent(review->arena, step->entry->real);
    const char *real = destination(step, folder, step->setting->value);
    step->setting->leads_astray = !(real && is_harmless_place(step, GIT_LINK_FOLDER, real)) && step->is_new;
    if (!real || !step->is_new || step->setting->leads_astray) {
        return 0;
    }
    if (step->entry->file == GIT_FILE_COMMONDIR) {
        return git_review_trees_of(review, folder, real);
    }
    const char *common = git_common_dir(review->arena, git_review_source(review, real));
    return git_review_meeting(review, (struct git_repository){folder, real, common});
}

/*
 * A checkout writes wherever this says. A submodule's work tree points back to its git directory, though
 * while a repository is being copied it may not be there yet.
 */
static int follow_work_tree(const struct step *step) {
    struct git_review *review = step->review;
    const char *git_dir = step->entry->git_dir;
    const char *tree = git_dir ? destination(step, git_dir, step->setting->value) : NULL;
    const char *top = step->places->work_tree ? step->places->work_tree : step->places->project;
    const char *below = tree ? path_below(tree, top) : NULL;
    const char *modules = git_dir ? strstr(git_dir, "/.git/modules/") : NULL;
    const char *in_super =
        tree && modules ? path_below(tree, arena_strndup(review->arena, git_dir, (size_t)(modules - git_dir)))
                        : NULL;
    bool fits = (below && strcmp(git_dir_named(review->arena, git_review_source(review, tree)),
                                 git_review_source(review, git_dir)) == 0) ||
                (in_super && in_super[0] && in_super[0] != '.' && !strstr(in_super, "/."));
    step->setting->leads_astray = !fits && step->is_new;
    if (!fits) {
        return 0;
    }
    add_link(step, GIT_LINK_FOLDER, tree);
    return step->is_new ? git_review_meeting(review, (struct git_repository){tree, git_dir, git_dir}) : 0;
}

/* With core.bare, git stays in the folder where it was started, and looks for core.hooksPath from there. */
static bool has_hooks_in_its_tree(const struct step *step) {
    const struct git_repository repository = git_repository_at(step->review->arena, step->entry->git_dir);
    struct guards *named = guards_new(step->places);
    git_survey_nested(named, &repository);
    const struct guard *guard = guards_first(named, ACCESS_WRITE);
    while (guard && !(guard->extent == GUARD_TREE && path_below(guard->path, repository.tree) &&
                      !path_below(guard->path, repository.git_dir))) {
        guard = guard->next;
    }
    bool found = guard != NULL;
    guards_free(named);
    return found;
}

int git_follow(struct git_review *review, const struct git_entry *entry, struct git_setting *setting,
               bool is_new) {
    enum git_use use = setting->value ? git_key_use(setting->key) : GIT_USE_NONE;
    const char *path = use == GIT_USE_URL ? git_url_path(setting->value) : setting->value;
    const struct step step = {review, review->auth->plan->places, entry, setting,
                              is_new || (review->to && path && path[0] != '/')};
    if (use == GIT_USE_REPOSITORY) {
        return follow_pointer(&step);
    }
    if (use == GIT_USE_WORK_TREE) {
        return follow_work_tree(&step);
    }
    if (may_make_bare(setting)) {
        setting->leads_astray =
            is_new && entry->git_dir && ends_with(entry->git_dir, "/.git") && has_hooks_in_its_tree(&step);
    } else if (use == GIT_USE_URL) {
        /* A push to a repository does not go on to that one's remotes. */
        setting->leads_astray =
            path && path[0] && review->depth == 0 && !is_harmless_remote(&step, path) && step.is_new;
    } else if ((use == GIT_USE_COMMAND || use == GIT_USE_HOOKS || use == GIT_USE_INCLUDE) &&
               !git_setting_is_harmless(setting)) {
        review->announces |= is_new;
        if (entry->git_dir && !same_text(entry->git_dir, step.places->git_common_dir)) {
            add_link(&step, GIT_LINK_CONFIG, entry->git_dir);
        }
    }
    return 0;
}
