#include "policy/confine/git_controls.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/base/text.h"

enum { MAX_CONFIG_BYTES = 16 << 20, MAX_DEPTH = 16 };

struct search {
    struct arena *arena;
    const struct places *places;
    struct git_control *found;
    size_t count;
};

const char *git_config_next(struct arena *arena, const char **cursor, const char *key) {
    while (**cursor) {
        const char *line = *cursor + strspn(*cursor, " \t\r\n");
        *cursor = strchrnul(line, '\n');
        if (strncasecmp(line, key, strlen(key)) != 0) {
            continue;
        }
        line += strlen(key);
        line += strspn(line, " \t");
        if (*line == '=') {
            line += 1 + strspn(line + 1, " \t");
            bool quoted = *line == '"';
            size_t length = strcspn(line + quoted, quoted ? "\"\n" : "#;\r\n");
            while (!quoted && length && strchr(" \t", line[length - 1])) {
                length--;
            }
            return arena_strndup(arena, line + quoted, length);
        }
    }
    return NULL;
}

static const char *read_config(struct arena *arena, const char *git_dir) {
    char *text = NULL;
    return file_read(arena, path_join(arena, git_dir, "config"), MAX_CONFIG_BYTES, &text, NULL) < 0 ? ""
                                                                                                    : text;
}

const char *git_config_value(struct arena *arena, const char *git_dir, const char *key) {
    const char *cursor = read_config(arena, git_dir);
    const char *last = NULL;
    for (const char *value; (value = git_config_next(arena, &cursor, key));) {
        last = value;
    }
    return last;
}

static void add(struct search *search, const char *directory, const char *name, bool exact) {
    if (starts_with(name, "~/")) {
        directory = search->places->home;
        name += 2;
    }
    ARENA_PUSH(search->arena, search->found, search->count, (struct git_control){directory, name, exact});
}

static void add_values(struct search *search, const char *config, const char *key, const char *directory) {
    for (const char *value; (value = git_config_next(search->arena, &config, key));) {
        if (value[0] && strcmp(value, "/dev/null") != 0) {
            add(search, directory, value, false);
        }
    }
}

static void each_folder(struct search *search, const char *parent, int depth,
                        void (*visit)(struct search *, const char *, int)) {
    DIR *folder = depth < MAX_DEPTH ? opendir(parent) : NULL;
    if (!folder) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if ((entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) && !word_in(entry->d_name, ". ..")) {
            visit(search, path_join(search->arena, parent, entry->d_name), depth + 1);
        }
    }
    closedir(folder);
}

static void visit_module(struct search *search, const char *git_dir, int depth);

static void visit_worktree(struct search *search, const char *git_dir, int depth) {
    add(search, git_dir, "commondir", false);
    add(search, git_dir, "config.worktree", false);
    each_folder(search, path_join(search->arena, git_dir, "modules"), depth, visit_module);
}

static void visit_repository(struct search *search, const char *git_dir, const char *tree, int depth) {
    const char *config = read_config(search->arena, git_dir);
    add(search, git_dir, "config", false);
    add(search, git_dir, "hooks", false);
    add_values(search, config, "hooksPath", tree);
    add_values(search, config, "path", git_dir); /* include and includeIf */
    add(search, tree, ".git", true);
    visit_worktree(search, git_dir, depth);
    each_folder(search, path_join(search->arena, git_dir, "worktrees"), depth, visit_worktree);
}

/* A submodule's name may hold slashes, so a folder under modules/ is a git directory or leads to some. */
static void visit_module(struct search *search, const char *git_dir, int depth) {
    if (access(path_join(search->arena, git_dir, "HEAD"), F_OK) < 0) {
        each_folder(search, git_dir, depth, visit_module);
        return;
    }
    const char *tree = git_config_value(search->arena, git_dir, "worktree");
    visit_repository(search, git_dir, path_join(search->arena, git_dir, tree ? tree : "."), depth);
}

size_t git_controls(struct arena *arena, const struct places *places, struct git_control **ret_controls) {
    struct search search = {.arena = arena, .places = places};
    if (places->git_common_dir) {
        visit_repository(&search, places->git_common_dir, places->work_tree, 0);
    } else if (places->work_tree) {
        add(&search, places->work_tree, ".git", false);
    }
    *ret_controls = search.found;
    return search.count;
}
