#include "policy/discover/git/survey.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>

#include "policy/base/text.h"
#include "policy/discover/named_files.h"
#include "policy/knowledge/git/config_files.h"
#include "policy/knowledge/git/keys.h"
#include "policy/knowledge/git/layout.h"

enum { MAX_MODULE_DEPTH = 16, MAX_INCLUDE_DEPTH = 10, MAX_INCLUDES = 256 };

struct survey {
    struct guards *guards;
    const struct places *places;
    struct arena arena;
    enum guard_kind kind;
    struct git_repository repository;
    bool in_shared_config; /* one of the user's or the system's is being read */
    int includes;
};

struct git_repository git_repository_at(struct arena *arena, const char *git_dir) {
    const char *tree = strcmp(path_basename(git_dir), ".git") == 0 ? path_parent(arena, git_dir) : NULL;
    return (struct git_repository){tree, git_dir, git_common_dir(arena, git_dir)};
}

struct git_repository git_repository_of_tree(struct arena *arena, const char *tree) {
    struct git_repository repository = git_repository_at(arena, git_dir_named(arena, tree));
    repository.tree = tree;
    return repository;
}

/* Where hooks and the commands of a config start. */
static const char *working_folder(const struct survey *survey) {
    return survey->repository.tree ? survey->repository.tree : survey->repository.git_dir;
}

static void guard_everything(struct survey *survey) {
    guards_add(survey->guards, survey->kind, GUARD_TREE, working_folder(survey));
}

/* husky points git at a folder `_` of stubs. Each runs the file of its own name in the folder above. */
static void visit_husky_script(struct survey *survey, const char *stubs, const char *name) {
    if (ends_with(stubs, "/_") && !strchr(name, '.')) {
        const char *script = path_join(&survey->arena, path_parent(&survey->arena, stubs), name);
        guards_add_resolved(survey->guards, survey->kind, GUARD_ENTRY, "/", script);
        guard_files_of_script(survey->guards, survey->kind, working_folder(survey), script);
    }
}

static void visit_hooks_in(struct survey *survey, const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing) {
        if (errno != ENOENT && errno != ENOTDIR && errno != ELOOP) {
            guard_everything(survey);
        }
        return;
    }
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (entry->d_name[0] == '.' || ends_with(entry->d_name, ".sample") || entry->d_type == DT_DIR) {
            continue;
        }
        const char *hook = path_join(&survey->arena, folder, entry->d_name);
        if (entry->d_type != DT_REG) {
            guards_add_resolved(survey->guards, survey->kind, GUARD_TREE, "/", hook);
        }
        guard_files_of_script(survey->guards, survey->kind, working_folder(survey), hook);
        visit_husky_script(survey, folder, entry->d_name);
    }
    closedir(listing);
}

/* The project's survey has guarded what the user's configs name by an absolute path. */
static bool is_guarded_already(const struct survey *survey, const char *value) {
    return survey->in_shared_config && survey->kind != GUARD_GIT && (value[0] == '/' || value[0] == '~');
}

static void visit_hooks_path(struct survey *survey, const char *base, const char *value) {
    const char *folder = git_setting_path(&survey->arena, survey->places, base, value);
    if (!folder) {
        return;
    }
    if (!is_guarded_already(survey, value)) {
        guards_add_resolved(survey->guards, survey->kind, GUARD_TREE, "/", folder);
    }
    visit_hooks_in(survey, path_join(&survey->arena, "/", folder));
}

static void visit_config(struct survey *survey, const char *file, int depth);

static void visit_include(struct survey *survey, const char *file, const char *value, int depth) {
    const char *included = git_setting_path(&survey->arena, survey->places,
                                            file ? path_parent(&survey->arena, file) : NULL, value);
    if (!included || depth >= MAX_INCLUDE_DEPTH) {
        return;
    }
    if (survey->includes++ >= MAX_INCLUDES) {
        guard_everything(survey);
        return;
    }
    if (!survey->in_shared_config || survey->kind == GUARD_GIT) {
        guards_add_resolved(survey->guards, survey->in_shared_config ? GUARD_GIT : GUARD_GIT_CONFIG,
                            GUARD_ENTRY, "/", included);
    }
    visit_config(survey, included, depth + 1);
}

/* `file` is NULL for the environment's. */
static void visit_setting(struct survey *survey, const char *file, const struct git_setting *setting,
                          int depth) {
    enum git_use use = git_key_use(setting->key);
    const char *command = use == GIT_USE_COMMAND ? git_setting_command(setting) : NULL;
    if (command) {
        guard_files_of_command(survey->guards, survey->kind, working_folder(survey), command);
    } else if (use == GIT_USE_INCLUDE) {
        visit_include(survey, file, setting->value, depth);
    } else if (use == GIT_USE_HOOKS) {
        visit_hooks_path(survey, working_folder(survey), setting->value);
        /* The hooks of a push start in the git directory. */
        if (survey->repository.tree && survey->repository.git_dir && !strchr("/~", setting->value[0])) {
            visit_hooks_path(survey, survey->repository.git_dir, setting->value);
        }
    } else if (use == GIT_USE_TEMPLATES && survey->kind == GUARD_GIT) {
        const char *folder = git_setting_path(&survey->arena, survey->places, NULL, setting->value);
        if (folder) {
            guards_add_resolved(survey->guards, GUARD_GIT, GUARD_TREE, "/", folder);
        }
    }
}

static void visit_config(struct survey *survey, const char *file, int depth) {
    struct git_settings settings;
    int result = git_config_read(&survey->arena, survey->places, file, &settings);
    /* git passes over a config of the user's that it may not read. */
    if (result < 0 && !(result == -EACCES && survey->in_shared_config)) {
        guard_everything(survey);
    }
    const char *tree = survey->repository.tree ? NULL : git_settings_value(&settings, "core.worktree");
    if (tree && !survey->in_shared_config) {
        survey->repository.tree = path_resolve_from(&survey->arena, survey->repository.git_dir, tree, NULL);
    }
    for (size_t i = 0; i < settings.count; i++) {
        visit_setting(survey, file, &settings.items[i], depth);
    }
}

static void visit_shared_configs(struct survey *survey) {
    survey->in_shared_config = true;
    for (const char *const *file = git_shared_configs(&survey->arena, survey->places); *file; file++) {
        if (survey->kind == GUARD_GIT) {
            guards_add_resolved(survey->guards, GUARD_GIT, GUARD_ENTRY, "/", *file);
        }
        visit_config(survey, *file, 0);
    }
    const struct git_settings settings = git_environment_settings(&survey->arena);
    for (size_t i = 0; i < settings.count; i++) {
        visit_setting(survey, NULL, &settings.items[i], 0);
    }
    survey->in_shared_config = false;
}

/* Its place in a git directory protects a file, but not what it leads to if it is a symlink. */
static const char *own_file(struct survey *survey, enum guard_kind kind, enum guard_extent extent,
                            const char *folder, const char *name) {
    const char *path = path_join(&survey->arena, folder, name);
    if (survey->kind == GUARD_GIT ||
        strcmp(path_resolve_from(&survey->arena, folder, name, NULL), path) != 0) {
        guards_add_resolved(survey->guards, kind, extent, folder, name);
    }
    return path;
}

static void visit_repository(struct survey *survey) {
    const char *common = survey->repository.common_dir;
    const char *git_dir = survey->repository.git_dir;
    visit_config(survey, own_file(survey, GUARD_GIT_CONFIG, GUARD_ENTRY, common, "config"), 0);
    visit_config(survey, own_file(survey, GUARD_GIT_CONFIG, GUARD_ENTRY, git_dir, "config.worktree"), 0);
    visit_hooks_in(survey, own_file(survey, survey->kind, GUARD_TREE, common, "hooks"));
}

static void survey_nested(struct guards *guards, const struct git_repository *repository, bool with_shared) {
    struct survey survey = {.guards = guards,
                            .places = guards_places(guards),
                            .kind = GUARD_GIT_NESTED,
                            .repository = *repository};
    visit_repository(&survey);
    if (with_shared) {
        visit_shared_configs(&survey);
    }
    arena_free(&survey.arena);
}

void git_survey_nested(struct guards *guards, const struct git_repository *repository) {
    survey_nested(guards, repository, true);
}

void git_survey_approval(struct guards *guards, const char *approval) {
    struct survey survey = {.guards = guards, .places = guards_places(guards), .kind = GUARD_GIT_NESTED};
    struct git_setting setting;
    const char *file = git_approval_parse(&survey.arena, approval, &setting);
    if (file) {
        survey.repository = git_repository_at(&survey.arena, path_parent(&survey.arena, file));
        visit_setting(&survey, file, &setting, 0);
    }
    arena_free(&survey.arena);
}

/*
 * A submodule's hooks often lie in the repository around it. Its name may hold slashes, so a folder under
 * modules/ is a git directory or leads to some.
 */
static void visit_modules(struct survey *survey, const char *folder, int depth) {
    DIR *listing = depth < MAX_MODULE_DEPTH ? opendir(folder) : NULL;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if ((entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN) || word_in(entry->d_name, ". ..")) {
            continue;
        }
        const char *inner = path_join(&survey->arena, folder, entry->d_name);
        if (git_is_directory(&survey->arena, inner)) {
            survey_nested(survey->guards, &(struct git_repository){NULL, inner, inner}, false);
            inner = path_join(&survey->arena, inner, "modules");
        }
        visit_modules(survey, inner, depth + 1);
    }
    if (listing) {
        closedir(listing);
    }
}

void git_survey_project(struct guards *guards) {
    const struct places *places = guards_places(guards);
    struct survey survey = {
        .guards = guards, .places = places, .kind = GUARD_GIT, .repository.tree = places->project};
    if (places->work_tree) {
        /* git also uses a repository that does not point back to its work tree, though the baseline does not.
         */
        survey.repository = git_repository_of_tree(&survey.arena, places->work_tree);
        guards_add_resolved(guards, GUARD_GIT, GUARD_ENTRY, places->work_tree, ".git");
        guards_add(guards, GUARD_GIT, GUARD_ENTRY,
                   path_join(&survey.arena, survey.repository.git_dir, "commondir"));
        visit_repository(&survey);
        visit_modules(&survey, path_join(&survey.arena, survey.repository.git_dir, "modules"), 0);
    }
    visit_shared_configs(&survey);
    /* A repository between the project and this one would take its place, for git and for later runs. */
    for (const char *folder = places->project; places->work_tree && !path_below(places->work_tree, folder);
         folder = path_parent(&survey.arena, folder)) {
        guards_add_resolved(guards, GUARD_GIT, GUARD_ENTRY, folder, ".git");
    }
    arena_free(&survey.arena);
}
