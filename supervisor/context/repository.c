#include "supervisor/context/repository.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/knowledge/git/config_files.h"
#include "policy/knowledge/git/layout.h"

/* A submodule's git directory names its work tree in `core.worktree`. */
static bool is_submodule_of(struct arena *arena, const struct places *places, const char *git_dir) {
    struct git_settings settings = {0};
    if (strstr(git_dir, ".git/") && strstr(git_dir, "/modules/")) {
        git_config_read(arena, places, path_join(arena, git_dir, "config"), &settings);
    }
    const char *value = git_settings_value(&settings, "core.worktree");
    return value && strcmp(path_resolve_from(arena, git_dir, value, NULL), places->work_tree) == 0;
}

/* In a folder like /tmp, a command can make any entry that a repository has. */
static bool is_open_to_all(const char *folder) {
    struct stat info;
    return stat(folder, &info) < 0 || (info.st_mode & S_ISVTX);
}

static bool is_git_directory(struct arena *arena, const char *folder) {
    return access(path_join(arena, folder, "objects"), F_OK) == 0 &&
           access(path_join(arena, folder, "HEAD"), F_OK) == 0 && !is_open_to_all(folder);
}

/* The repository that `git_dir` serves a linked work tree of, or NULL. */
static const char *linked_repository(struct arena *arena, const char *git_dir, const char *tree) {
    const char *back = git_pointer(arena, git_dir, "gitdir", "");
    const char *common = git_pointer(arena, git_dir, "commondir", "");
    bool is_linked = back && common && strcmp(back, path_join(arena, tree, ".git")) == 0 &&
                     strcmp(path_parent(arena, git_dir), path_join(arena, common, "worktrees")) == 0 &&
                     is_git_directory(arena, common);
    return is_linked ? common : NULL;
}

/*
 * Takes the git directory that a `.git` file names. A command can write that file, so a directory outside
 * the project counts only if it names this work tree in return.
 */
static void follow_git_file(struct places *places, struct arena *arena, const char *git_dir) {
    bool is_inside = path_below(git_dir, places->project);
    const char *common = linked_repository(arena, git_dir, places->work_tree);
    if (common && (!is_inside || path_below(common, places->project))) {
        places->git_dir = git_dir;
        places->git_common_dir = common;
    } else if (is_inside || is_submodule_of(arena, places, git_dir)) {
        places->git_dir = places->git_common_dir = git_dir;
    }
}

void locate_repository(struct places *places, struct arena *arena) {
    /* A repository at HOME or above (dotfiles) is not the project's to use. */
    for (const char *tree = places->project; !path_below(places->home, tree);
         tree = path_parent(arena, tree)) {
        const char *dot_git = path_join(arena, tree, ".git");
        struct stat info;
        if (lstat(dot_git, &info) < 0 || (tree != places->project && is_open_to_all(tree))) {
            continue;
        }
        places->work_tree = tree;
        if (S_ISDIR(info.st_mode)) {
            places->git_dir = places->git_common_dir = dot_git;
            return;
        }
        const char *target = git_dir_named(arena, tree);
        if (target) {
            follow_git_file(places, arena, target);
        }
        return;
    }
}
