#include "policy/base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/base/text.h"

enum { MAX_LINKS = 40 };

const char *path_below(const char *path, const char *directory) {
    size_t length = strlen(directory);
    if (length == 1 && directory[0] == '/') {
        return path[0] == '/' ? path + 1 : NULL;
    }
    if (strncmp(path, directory, length) != 0) {
        return NULL;
    }
    if (path[length] == '/') {
        return path + length + 1;
    }
    return path[length] ? NULL : path + length;
}

const char *path_basename(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool path_climbs(const char *path, bool after_name) {
    while (after_name && (starts_with(path, "./") || starts_with(path, "../"))) {
        path = strchr(path, '/') + 1;
    }
    return strstr(path, "/../") || ends_with(path, "/..") ||
           (!after_name && (starts_with(path, "../") || strcmp(path, "..") == 0));
}

int path_proc_pid(const char *real) {
    const char *below = path_below(real, "/proc");
    return below && *below >= '1' && *below <= '9' ? (int)strtol(below, NULL, 10) : 0;
}

char *path_parent(struct arena *arena, const char *path) {
    size_t length = (size_t)(path_basename(path) - path);
    return arena_strndup(arena, path, length > 1 ? length - 1 : length);
}

/* Applies one component to the absolute path out[0..length), where the root is empty. */
static size_t step(char *out, size_t length, const char *name, size_t size) {
    if (size == 2 && name[0] == '.' && name[1] == '.') {
        const char *slash = memrchr(out, '/', length);
        return slash ? (size_t)(slash - out) : 0;
    }
    if (size == 0 || (size == 1 && name[0] == '.')) {
        return length;
    }
    out[length] = '/';
    memcpy(out + length + 1, name, size);
    return length + 1 + size;
}

static size_t step_all(char *out, size_t length, const char *path) {
    while (*path) {
        size_t size = strcspn(path, "/");
        length = step(out, length, path, size);
        path += size + (path[size] == '/');
    }
    return length;
}

char *path_join(struct arena *arena, const char *base, const char *path) {
    if (path[0] == '/') {
        base = "";
    }
    char *out = arena_alloc(arena, strlen(base) + strlen(path) + 3);
    size_t length = step_all(out, step_all(out, 0, base), path);
    out[0] = '/';
    out[length ? length : 1] = '\0';
    return out;
}

char *path_trace(struct arena *arena, const char *real_base, const char *path, struct path_links *links) {
    char real[PATH_MAX];
    size_t length = path[0] == '/' || !real_base[1] ? 0 : strnlen(real_base, sizeof real - 1);
    memcpy(real, real_base, length);
    size_t missing_from = sizeof real;
    for (int followed = 0; *path;) {
        size_t size = strcspn(path, "/");
        if (length + size + 2 > sizeof real) {
            break;
        }
        size_t parent = length;
        length = step(real, length, path, size);
        real[length] = '\0';
        path += size + (path[size] == '/');
        if (length < missing_from) {
            missing_from = sizeof real;
        }
        if (length <= parent || length >= missing_from || followed == MAX_LINKS) {
            continue;
        }
        char target[PATH_MAX];
        ssize_t target_size = readlink(real, target, sizeof target);
        if (target_size > 0) {
            ARENA_PUSH(arena, links->names, links->count, arena_strdup(arena, real));
            followed++;
            path = arena_printf(arena, "%.*s/%s", (int)target_size, target, path);
            length = target[0] == '/' ? 0 : parent;
        } else if (errno != EINVAL) {
            missing_from = length;
        }
    }
    real[length] = '\0';
    return path_join(arena, real, path + strspn(path, "/"));
}

char *path_resolve_from(struct arena *arena, const char *real_base, const char *path,
                        const char *distrusted) {
    struct path_links links = {0};
    char *real = path_trace(arena, real_base, path, &links);
    for (size_t i = 0; distrusted && i < links.count; i++) {
        if (path_below(links.names[i], distrusted)) {
            return NULL;
        }
    }
    return real;
}

char *path_resolve(struct arena *arena, const char *path) {
    char cwd[PATH_MAX];
    return path_resolve_from(arena, path[0] != '/' && path_working_directory(cwd) ? cwd : "/", path, NULL);
}

static bool is_program(const char *file) {
    struct stat info;
    return access(file, X_OK) == 0 && stat(file, &info) == 0 && !S_ISDIR(info.st_mode);
}

const char *path_find_program(struct arena *arena, const char *cwd, const char *name) {
    const char *folders = strchr(name, '/') ? "." : getenv("PATH");
    for (const char *folder; (folder = next_field(arena, &folders, ':'));) {
        const char *file = path_join(arena, path_join(arena, cwd, folder), name);
        if (is_program(file)) {
            return file;
        }
    }
    return NULL;
}

bool path_working_directory(char name[PATH_MAX]) {
    static const char mark[] = PATH_REMOVED_MARK;
    if (getcwd(name, PATH_MAX)) {
        return true;
    }
    ssize_t length = errno == ENOENT ? readlink("/proc/self/cwd", name, PATH_MAX) : -1;
    ssize_t end = length - (ssize_t)strlen(mark);
    if (end <= 0 || length == PATH_MAX || name[0] != '/' || memcmp(name + end, mark, strlen(mark)) != 0) {
        return false;
    }
    name[end] = '\0';
    return true;
}

int path_lstat(const char *path, struct stat *ret_info) {
    int folder = AT_FDCWD;
    int result = 0;
    for (const char *end;
         result == 0 && strnlen(path, PATH_MAX) == PATH_MAX && (end = memrchr(path, '/', PATH_MAX));
         path = end + 1) {
        char start[PATH_MAX];
        *(char *)mempcpy(start, path, (size_t)(end - path)) = '\0';
        int next = openat(folder, start, O_PATH | O_DIRECTORY | O_CLOEXEC);
        result = next < 0 ? -errno : 0;
        if (folder >= 0) {
            close(folder);
        }
        folder = next;
    }
    result = result == 0 && fstatat(folder, path, ret_info, AT_SYMLINK_NOFOLLOW) < 0 ? -errno : result;
    if (folder >= 0) {
        close(folder);
    }
    return result;
}
