/*
 * The kernel names nothing longer than PATH_MAX, yet find and rm work at any depth. A deeper folder is named
 * by climbing through "..", and looking for each folder in its parent. To climb all the way for every call
 * would be slow, so the last few names are remembered. One of them counts only once it is seen to lead to the
 * folder.
 */
#include "supervisor/kernel/real_name.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/base/text.h"

/* Programs that walk a tree go on to a folder's child, its sibling or its parent. */
struct recent_name {
    char *name;
    struct statx folder;
    struct statx parent;
};

static struct {
    pthread_mutex_t lock;
    struct recent_name names[16];
    size_t next;
} recent = {.lock = PTHREAD_MUTEX_INITIALIZER};

static char *recall(struct arena *arena, const struct statx *folder) {
    char *name = NULL;
    pthread_mutex_lock(&recent.lock);
    for (size_t age = 1; !name && age <= COUNT(recent.names); age++) {
        const struct recent_name *known = &recent.names[(recent.next - age) % COUNT(recent.names)];
        if (known->name && same_file(&known->folder, folder)) {
            name = arena_strdup(arena, known->name);
        } else if (known->name && same_file(&known->parent, folder)) {
            name = path_parent(arena, known->name);
        }
    }
    pthread_mutex_unlock(&recent.lock);
    return name;
}

static void remember(int handle, const struct statx *info, const char *name) {
    struct recent_name known = {.folder = *info};
    handle_stat(handle, "..", &known.parent);
    known.name = memcpy(must_realloc(NULL, strlen(name) + 1), name, strlen(name) + 1);
    pthread_mutex_lock(&recent.lock);
    struct recent_name *slot = &recent.names[recent.next++ % COUNT(recent.names)];
    free(slot->name);
    *slot = known;
    pthread_mutex_unlock(&recent.lock);
}

/* Whether an absolute path of any length leads to the folder, with no symlink on the way. */
static bool leads_to(const char *path, const struct statx *folder) {
    AUTO_FD int here = -1;
    for (size_t left = strlen(path); left > 0;) {
        const char *end = left < PATH_MAX ? path + left : memrchr(path, '/', PATH_MAX);
        char part[PATH_MAX];
        *(char *)mempcpy(part, path, (size_t)(end - path)) = '\0';
        int next = handle_open(here, part, O_DIRECTORY, RESOLVE_NO_SYMLINKS);
        close_fd(&here);
        if ((here = next) < 0) {
            return false;
        }
        end += *end == '/';
        left -= (size_t)(end - path);
        path = end;
    }
    struct statx found;
    return handle_stat(here, "", &found) == 0 && same_file(&found, folder) &&
           found.stx_mnt_id == folder->stx_mnt_id;
}

/* The inode number in a listing is another for a mount point, and on some file systems for every entry. */
static const char *find_entry(struct arena *arena, DIR *parent, const struct statx *own, bool by_number) {
    for (const struct dirent *entry; (entry = readdir(parent));) {
        struct statx info;
        if ((!by_number || entry->d_ino == own->stx_ino) &&
            handle_stat(dirfd(parent), entry->d_name, &info) == 0 && same_file(&info, own)) {
            return arena_strdup(arena, entry->d_name);
        }
    }
    rewinddir(parent);
    return NULL;
}

/* Replaces *folder and *info with those of its parent, and returns the name that it has there, or NULL. */
static const char *climb(struct arena *arena, int *folder, struct statx *info) {
    int parent = openat(*folder, "..", O_RDONLY | O_CLOEXEC);
    close_fd(folder);
    *folder = parent;
    AUTO_FD int copy = parent < 0 ? -1 : fcntl(parent, F_DUPFD_CLOEXEC, 0);
    DIR *entries = copy < 0 ? NULL : fdopendir(copy);
    if (!entries) {
        return NULL;
    }
    take_fd(&copy);
    const char *name = find_entry(arena, entries, info, true);
    name = name ? name : find_entry(arena, entries, info, false);
    closedir(entries);
    return handle_stat(parent, "", info) == 0 ? name : NULL;
}

static int name_deep_folder(int handle, struct statx info, struct arena *arena, const char **ret_name) {
    AUTO_FD int folder = fcntl(handle, F_DUPFD_CLOEXEC, 0);
    const char **below = NULL; /* the names that were climbed past, deepest first */
    size_t count = 0;
    size_t length = 0;
    char *top = NULL;
    while (!(top = recall(arena, &info)) || !leads_to(top, &info)) {
        int result = count > 0 ? handle_read_link(folder, arena, &top) : -ENAMETOOLONG;
        if (result == 0) {
            break;
        }
        const char *name = result == -ENAMETOOLONG ? climb(arena, &folder, &info) : NULL;
        if (!name) {
            return result;
        }
        ARENA_PUSH(arena, below, count, name);
        if ((length += strlen(name) + 1) > LONGEST_REAL_NAME) {
            return -E2BIG;
        }
    }
    if ((length += strlen(top)) > LONGEST_REAL_NAME) {
        return -E2BIG;
    }
    char *path = arena_alloc(arena, length + 1);
    for (char *end = stpcpy(path, top); count > 0;) {
        end = stpcpy(stpcpy(end, "/"), below[--count]);
    }
    *ret_name = path;
    return 0;
}

int real_name(int handle, const struct statx *info, struct arena *arena, const char **ret_name) {
    char *name = NULL;
    int result = handle_read_link(handle, arena, &name);
    if (result == -ENAMETOOLONG && S_ISDIR(info->stx_mode) &&
        (result = name_deep_folder(handle, *info, arena, ret_name)) == 0) {
        remember(handle, info, *ret_name);
        return 0;
    }
    if (result < 0) {
        return result;
    }
    struct statx named;
    bool removed = ends_with(name, PATH_REMOVED_MARK) &&
                   !(handle_stat(AT_FDCWD, name, &named) == 0 && same_file(&named, info));
    if (removed) {
        name[strlen(name) - strlen(PATH_REMOVED_MARK)] = '\0';
    }
    *ret_name = name;
    return removed;
}
