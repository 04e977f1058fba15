#include "policy/knowledge/git/layout.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "policy/base/file.h"
#include "policy/base/text.h"

/* Names are relative to a git directory. One that ends in a slash stands for all below it. Case is ignored,
 * as some disks do. */
static const struct {
    const char *name;
    enum git_file file;
} FILES[] = {
    {"config", GIT_FILE_CONFIG},
    {"config.worktree", GIT_FILE_CONFIG},
    {"hooks", GIT_FILE_FOLDER},
    {"hooks/", GIT_FILE_HOOK},
    {"rebase-merge", GIT_FILE_FOLDER},
    {"rebase-merge/git-rebase-todo", GIT_FILE_TODO},
    {"rebase-merge/strategy", GIT_FILE_STRATEGY},
    {"rebase-apply", GIT_FILE_FOLDER},
    {"rebase-apply/apply-opt", GIT_FILE_APPLY_OPTIONS},
    {"sequencer", GIT_FILE_FOLDER},
    {"sequencer/opts", GIT_FILE_CONFIG},
    {"remotes", GIT_FILE_FOLDER},
    {"remotes/", GIT_FILE_REMOTE},
    {"branches", GIT_FILE_FOLDER},
    {"branches/", GIT_FILE_REMOTE},
};

static enum git_file file_in_git_dir(const char *name) {
    for (size_t i = 0; i < COUNT(FILES); i++) {
        if ((name[0] | 0x20) == FILES[i].name[0] &&
            strncasecmp(name, FILES[i].name, strlen(FILES[i].name) + !ends_with(FILES[i].name, "/")) == 0) {
            return FILES[i].file == GIT_FILE_HOOK && ends_with(name, ".sample") ? GIT_FILE_NONE
                                                                                : FILES[i].file;
        }
    }
    return GIT_FILE_NONE;
}

/* One git directory may lie in another, so the nearest is tried first. Hooks come before all else. */
enum git_file git_file_at(struct arena *arena, const char *real, struct git_dir_test test,
                          const char **ret_git_dir) {
    const char *name = path_basename(real);
    enum git_file found = strcasecmp(name, ".git") == 0        ? GIT_FILE_DOT_GIT
                          : strcasecmp(name, "commondir") == 0 ? GIT_FILE_COMMONDIR
                                                               : GIT_FILE_NONE;
    *ret_git_dir = found ? path_parent(arena, real) : NULL;
    for (const char *slash = name - 1; slash && slash > real;
         slash = memrchr(real, '/', (size_t)(slash - real))) {
        enum git_file file = file_in_git_dir(slash + 1);
        if (!file || (found && file != GIT_FILE_HOOK)) {
            continue;
        }
        const char *folder = arena_strndup(arena, real, (size_t)(slash - real));
        if (test.holds(test.context, arena, folder)) {
            found = file;
            *ret_git_dir = folder;
        }
    }
    return found;
}

/* Either of these pairs of entries makes a git directory. */
static const char *const MARKERS[][2] = {{"objects", "refs"}, {"commondir", "HEAD"}};

static bool may_have_marker(struct arena *arena, const char *folder, const char *name) {
    struct stat info;
    int result = path_lstat(path_join(arena, folder, name), &info);
    if (result < 0) {
        return result != -ENOENT && result != -ENOTDIR;
    }
    return !S_ISDIR(info.st_mode) || strcmp(name, "commondir") != 0;
}

/* The other name of a marker's pair, or NULL if `name` is no marker. */
static const char *partner_of(const char *name) {
    for (size_t i = 0; i < COUNT(MARKERS); i++) {
        for (size_t j = 0; j < 2; j++) {
            if (strcasecmp(name, MARKERS[i][j]) == 0) {
                return MARKERS[i][1 - j];
            }
        }
    }
    return NULL;
}

bool git_is_directory(struct arena *arena, const char *folder) {
    for (size_t i = 0; i < COUNT(MARKERS); i++) {
        if (may_have_marker(arena, folder, MARKERS[i][0]) && may_have_marker(arena, folder, MARKERS[i][1])) {
            return true;
        }
    }
    return false;
}

bool git_has_head(struct arena *arena, const char *folder) {
    return may_have_marker(arena, folder, "HEAD");
}

bool git_is_marker(const char *name) {
    return partner_of(name) != NULL;
}

bool git_entry_completes(struct arena *arena, const char *folder, const char *name) {
    const char *partner = partner_of(name);
    return partner && may_have_marker(arena, folder, partner) && !git_is_directory(arena, folder);
}

/* git looks in the folders above the project, once the project's own repository is broken. */
static bool is_found_from_project(const char *project, const char *folder) {
    const char *end = strstr(folder, "/.git/");
    end = end ? end : ends_with(folder, "/.git") ? strrchr(folder, '/') : strchr(folder, '\0');
    size_t length = (size_t)(end - folder);
    return strncmp(project, folder, length) == 0 && project[length] == '/';
}

bool git_is_throwaway(const struct places *places, const char *folder) {
    if (path_below(folder, places->project) || is_found_from_project(places->project, folder) ||
        (places->work_tree && path_below(folder, places->work_tree)) ||
        (places->git_common_dir && path_below(folder, places->git_common_dir))) {
        return false;
    }
    if (path_below(folder, places->temp_dir) || path_below(folder, places->cache_dir)) {
        return true;
    }
    return !(places->home[1] && path_below(folder, places->home)) &&
           (path_below(folder, "/tmp") || path_below(folder, "/dev/shm"));
}

const char *git_pointer(struct arena *arena, const char *directory, const char *name, const char *prefix) {
    char *text = NULL;
    const char *file = path_join(arena, directory, name);
    struct stat info;
    if (stat(file, &info) < 0 || !S_ISREG(info.st_mode) ||
        file_read(arena, file, PATH_MAX, &text, NULL) < 0 || !starts_with(text, prefix)) {
        return NULL;
    }
    text += strlen(prefix);
    for (size_t length = strlen(text); length && strchr("\r\n", text[length - 1]);) {
        text[--length] = '\0';
    }
    return path_resolve_from(arena, directory, text, NULL);
}

const char *git_dir_named(struct arena *arena, const char *tree) {
    const char *pointed = git_pointer(arena, tree, ".git", "gitdir: ");
    return pointed ? pointed : path_resolve_from(arena, tree, ".git", NULL);
}

const char *git_common_dir(struct arena *arena, const char *git_dir) {
    const char *common = git_pointer(arena, git_dir, "commondir", "");
    return common ? common : git_dir;
}
