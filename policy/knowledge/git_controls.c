#include "policy/knowledge/git_controls.h"

#include <dirent.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/base/text.h"

enum { MAX_CONFIG_BYTES = 16 << 20, MAX_DEPTH = 16, MAX_INCLUDES = 64 };

struct search {
    struct arena *arena;
    const struct places *places;
    struct git_control *found;
    size_t count;
    int includes;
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

size_t git_config_includes(struct arena *arena, const char *text, const char ***ret_names) {
    size_t count = 0;
    *ret_names = NULL;
    bool includes = false;
    for (const char *line; (line = next_field(arena, &text, '\n'));) {
        line += strspn(line, " \t");
        if (line[0] == '[') {
            includes = strncasecmp(line, "[include", strlen("[include")) == 0;
            const char *end = strstr(line, "\"]"); /* a condition may hold brackets */
            line = strchrnul(end ? end : line, ']');
            line += *line == ']';
        }
        const char *name = includes ? git_config_next(arena, &line, "path") : NULL;
        if (name && name[0] && strcmp(name, "/dev/null") != 0) {
            ARENA_PUSH(arena, *ret_names, count, name);
        }
    }
    return count;
}

const char *git_pointer(struct arena *arena, const char *directory, const char *name, const char *prefix) {
    char *text = NULL;
    if (file_read(arena, path_join(arena, directory, name), PATH_MAX, &text, NULL) < 0 ||
        !starts_with(text, prefix)) {
        return NULL;
    }
    text += strlen(prefix);
    text[strcspn(text, "\r\n")] = '\0';
    return path_resolve(arena, path_join(arena, directory, text));
}

const char *git_dir_named(struct arena *arena, const char *tree) {
    const char *pointed = git_pointer(arena, tree, ".git", "gitdir: ");
    return pointed ? pointed : path_resolve_from(arena, tree, ".git", NULL);
}

static const char *read_config(struct arena *arena, const char *path) {
    char *text = NULL;
    return file_read(arena, path, MAX_CONFIG_BYTES, &text, NULL) < 0 ? "" : text;
}

const char *git_config_value(struct arena *arena, const char *git_dir, const char *key) {
    const char *cursor = read_config(arena, path_join(arena, git_dir, "config"));
    const char *last = NULL;
    for (const char *value; (value = git_config_next(arena, &cursor, key));) {
        last = value;
    }
    return last;
}

/* Returns the name made absolute. */
static const char *add(struct search *search, const char *directory, const char *name, bool exact) {
    if (starts_with(name, "~/")) {
        directory = search->places->home;
        name += 2;
    }
    ARENA_PUSH(search->arena, search->found, search->count, (struct git_control){directory, name, exact});
    return path_join(search->arena, directory, name);
}

static void each_entry(struct search *search, const char *parent, int type, int depth,
                       void (*visit)(struct search *, const char *, int)) {
    DIR *folder = depth < MAX_DEPTH ? opendir(parent) : NULL;
    if (!folder) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if ((entry->d_type == type || entry->d_type == DT_UNKNOWN) && !word_in(entry->d_name, ". ..")) {
            visit(search, path_join(search->arena, parent, entry->d_name), depth + 1);
        }
    }
    closedir(folder);
}

static void visit_linked_hook(struct search *search, const char *link, int depth) {
    (void)depth;
    add(search, "/", link, false);
}

static void visit_hooks(struct search *search, const char *directory, const char *name) {
    each_entry(search, add(search, directory, name, false), DT_LNK, 0, visit_linked_hook);
}

static void visit_config(struct search *search, const char *directory, const char *name, const char *tree) {
    const char *file = add(search, directory, name, false);
    const char *text = read_config(search->arena, file);
    const char *cursor = text;
    for (const char *value; (value = git_config_next(search->arena, &cursor, "hooksPath"));) {
        if (value[0] && strcmp(value, "/dev/null") != 0) {
            visit_hooks(search, tree, value);
        }
    }
    const char **names = NULL;
    size_t count = git_config_includes(search->arena, text, &names);
    for (size_t i = 0; i < count && search->includes++ < MAX_INCLUDES; i++) {
        visit_config(search, path_parent(search->arena, file), names[i], tree);
    }
}

static void visit_module(struct search *search, const char *git_dir, int depth);

static void visit_worktree(struct search *search, const char *git_dir, int depth) {
    add(search, git_dir, "commondir", false);
    add(search, git_dir, "config.worktree", false);
    each_entry(search, path_join(search->arena, git_dir, "modules"), DT_DIR, depth, visit_module);
}

static void visit_repository(struct search *search, const char *git_dir, const char *tree, int depth) {
    visit_config(search, git_dir, "config", tree);
    visit_hooks(search, git_dir, "hooks");
    add(search, tree, ".git", true);
    visit_worktree(search, git_dir, depth);
    each_entry(search, path_join(search->arena, git_dir, "worktrees"), DT_DIR, depth, visit_worktree);
}

/*
 * A submodule's name may hold slashes, so a folder under modules/ is a git directory or leads to some. Its
 * config tells which, and is guarded either way: one run must not change what the next one finds.
 */
static void visit_module(struct search *search, const char *git_dir, int depth) {
    struct stat info;
    bool has_config = stat(path_join(search->arena, git_dir, "config"), &info) == 0;
    if (!has_config || S_ISDIR(info.st_mode)) {
        add(search, git_dir, "config", true);
        each_entry(search, git_dir, DT_DIR, depth, visit_module);
        return;
    }
    const char *tree = git_config_value(search->arena, git_dir, "worktree");
    visit_repository(search, git_dir, path_join(search->arena, git_dir, tree ? tree : "."), depth);
}

/* git uses a repository that does not point back to its work tree, though the baseline does not. */
static void visit_unproven(struct search *search, const char *tree) {
    const char *git_dir = git_dir_named(search->arena, tree);
    const char *common = git_pointer(search->arena, git_dir, "commondir", "");
    visit_repository(search, common ? common : git_dir, tree, 0);
}

size_t git_controls(struct arena *arena, const struct places *places, struct git_control **ret_controls) {
    struct search search = {.arena = arena, .places = places};
    if (places->git_common_dir) {
        visit_repository(&search, places->git_common_dir, places->work_tree, 0);
    } else if (places->work_tree) {
        visit_unproven(&search, places->work_tree);
    }
    const char *tree = places->work_tree ? places->work_tree : places->project;
    visit_config(&search, places->home, ".gitconfig", tree);
    visit_config(&search, places->config_home, "git/config", tree);
    /* A repository between the project and this one would take its place, for git and for later runs. */
    for (const char *folder = places->project; places->work_tree && !path_below(places->work_tree, folder);
         folder = path_parent(arena, folder)) {
        add(&search, folder, ".git", true);
    }
    *ret_controls = search.found;
    return search.count;
}
