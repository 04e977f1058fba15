#include "policy/discover/settings.h"

#include <dirent.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "policy/base/path.h"
#include "policy/base/table.h"
#include "policy/base/text.h"

static const char *const *entries_of(struct listings *listings, const char *folder) {
    struct table_entry *known = table_put(&listings->folders, listings->arena, folder);
    if (!known->value) {
        const char **names = NULL;
        size_t count = 0;
        DIR *stream = opendir(folder);
        for (const struct dirent *entry; stream && (entry = readdir(stream));) {
            if (!word_in(entry->d_name, ". ..")) {
                ARENA_PUSH(listings->arena, names, count, arena_strdup(listings->arena, entry->d_name));
            }
        }
        if (stream) {
            closedir(stream);
        }
        ARENA_PUSH(listings->arena, names, count, NULL);
        known->value = names;
    }
    return known->value;
}

struct matches {
    const char **paths;
    size_t count;
};

static void add_matches(struct listings *listings, const char *folder, const char *pattern,
                        struct matches *matches) {
    const char *first = next_field(listings->arena, &pattern, '/');
    for (const char *const *name = entries_of(listings, folder); *name; name++) {
        if ((first[0] != '*' && first[0] != **name) || fnmatch(first, *name, 0) != 0) {
            continue;
        }
        const char *path = path_join(listings->arena, folder, *name);
        if (pattern) {
            add_matches(listings, path, pattern, matches);
        } else {
            ARENA_PUSH(listings->arena, matches->paths, matches->count, path);
        }
    }
}

const char *const *settings_matching(struct listings *listings, const char *folder, const char *pattern) {
    struct matches matches = {0};
    add_matches(listings, folder, pattern, &matches);
    ARENA_PUSH(listings->arena, matches.paths, matches.count, NULL);
    return matches.paths;
}

const char *const *settings_folders(struct arena *arena, const struct places *places) {
    const char **folders = NULL;
    size_t count = 0;
    const char *top = places->work_tree && path_below(places->project, places->work_tree) ? places->work_tree
                                                                                          : places->project;
    for (const char *folder = places->project;; folder = path_parent(arena, folder)) {
        ARENA_PUSH(arena, folders, count, folder);
        if (strcmp(folder, top) == 0) {
            break;
        }
    }
    ARENA_PUSH(arena, folders, count, NULL);
    return folders;
}

/* A symlink or a moved folder in the place of `.vscode` would bring a `tasks.json` with it. */
static void add_floating(struct guards *guards, struct arena *arena, enum guard_kind kind, const char *name) {
    guards_add(guards, kind, GUARD_TREE, name);
    for (const char *slash = name; (slash = strchr(slash + 1, '/'));) {
        /* Beside each folder that a wildcard stands for, there are files that are nobody's setting. */
        if (slash[-1] != '*') {
            guards_add(guards, GUARD_SETTING_FOLDER, GUARD_ENTRY,
                       arena_strndup(arena, name, (size_t)(slash - name)));
        }
    }
}

static bool is_link(const char *path) {
    struct stat info;
    return lstat(path, &info) == 0 && S_ISLNK(info.st_mode);
}

static void add_present(struct guards *guards, struct listings *listings, enum guard_kind kind,
                        const char *folder, const char *name) {
    for (const char *const *path = settings_matching(listings, folder, name); *path; path++) {
        guards_add_resolved(guards, kind, GUARD_TREE, folder, path_below(*path, folder));
        /* Skills and hooks are often links to a folder that several agents share. */
        for (const char *const *inner = settings_matching(listings, *path, "*"); *inner; inner++) {
            if (is_link(*inner)) {
                guards_add_resolved(guards, kind, GUARD_TREE, folder, path_below(*inner, folder));
            }
        }
    }
    /* Behind a link, a setting that is still missing would be made under another name. */
    const char *rest = name;
    const char *const *first = settings_matching(listings, folder, next_field(listings->arena, &rest, '/'));
    if (rest && *first && is_link(*first)) {
        const char *wildcard = strchrnul(name, '*');
        const char *end = *wildcard ? memrchr(name, '/', (size_t)(wildcard - name)) : wildcard;
        guards_add_resolved(guards, kind, GUARD_TREE, folder,
                            arena_strndup(listings->arena, name, end ? (size_t)(end - name) : strlen(name)));
    }
}

void settings_guard_names(struct guards *guards, struct listings *listings) {
    struct arena *arena = listings->arena;
    const char *const *folders = settings_folders(arena, guards_places(guards));
    for (const struct project_setting *row = PROJECT_SETTINGS; row < PROJECT_SETTINGS + PROJECT_SETTING_COUNT;
         row++) {
        for (const char *names = row->names, *name; (name = next_word(arena, &names));) {
            add_floating(guards, arena, row->kind, name);
            for (const char *const *folder = folders; *folder; folder++) {
                add_present(guards, listings, row->kind, *folder, name);
            }
        }
    }
}
