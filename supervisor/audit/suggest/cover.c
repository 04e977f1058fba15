#include "supervisor/audit/suggest/cover.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

#include "policy/base/path.h"
#include "policy/base/text.h"

enum { FEWEST_PATHS = 3 };

struct folder {
    size_t paths;    /* used ones, at any depth */
    size_t branches; /* its own entries that are or lead to them */
    enum { UNREAD, ALL_USED, HAS_OTHERS } content;
};

struct cover cover_new(struct arena *arena, const struct table *used) {
    struct cover cover = {.arena = arena, .used = used};
    struct table branches = {0};
    for (size_t i = 0; i < used->capacity; i++) {
        for (const char *path = used->slots[i].key; path && strcmp(path, "/") != 0;) {
            const bool new_branch = table_add(&branches, arena, path);
            path = path_parent(arena, path);
            struct table_entry *entry = table_put(&cover.folders, arena, path);
            struct folder *folder = entry->value =
                entry->value ? entry->value : arena_alloc(arena, sizeof *folder);
            folder->paths++;
            folder->branches += new_branch;
        }
    }
    return cover;
}

static bool is_all_used(struct cover *cover, const char *path);

static bool has_only_used_entries(struct cover *cover, const char *path) {
    DIR *directory = opendir(path);
    if (!directory) {
        /* A folder that no longer exists may have held files that were not used. */
        return false;
    }
    bool all = true;
    for (const struct dirent *entry; all && (entry = readdir(directory));) {
        if (word_in(entry->d_name, ". ..")) {
            continue;
        }
        const char *child = path_join(cover->arena, path, entry->d_name);
        struct stat info;
        all = lstat(child, &info) == 0 &&
              (S_ISDIR(info.st_mode) ? is_all_used(cover, child) : table_find(cover->used, child) != NULL);
    }
    closedir(directory);
    return all;
}

static bool is_all_used(struct cover *cover, const char *path) {
    const struct table_entry *entry = table_find(&cover->folders, path);
    struct folder *folder = entry ? entry->value : NULL;
    if (!folder) {
        return table_find(cover->used, path) && has_only_used_entries(cover, path); /* an empty one */
    }
    if (folder->content == UNREAD) {
        folder->content = has_only_used_entries(cover, path) ? ALL_USED : HAS_OTHERS;
    }
    return folder->content == ALL_USED;
}

const char *cover_folder(struct cover *cover, const char *path, bool (*may_cover)(const char *, const void *),
                         const void *context) {
    const char *highest = NULL;
    while (strcmp(path = path_parent(cover->arena, path), "/") != 0 && may_cover(path, context) &&
           is_all_used(cover, path)) {
        const struct table_entry *entry = table_find(&cover->folders, path);
        const struct folder *folder = entry ? entry->value : NULL;
        highest = folder && folder->paths >= FEWEST_PATHS && folder->branches > 1 ? path : highest;
    }
    return highest;
}
