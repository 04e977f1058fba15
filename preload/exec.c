/* The exec family, through one function that keeps the shim loaded in the new program. */
#include <alloca.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "policy/base/argv.h"
#include "policy/base/environment.h"
#include "preload/core/shim.h"
#include "preload/protocol/protocol.h"
#include "preload/remote.h"

DECLARE_NEXT(execve);
DECLARE_NEXT(execvpe);
DECLARE_NEXT(execveat);
DECLARE_NEXT(fexecve);
DECLARE_NEXT(posix_spawn);
DECLARE_NEXT(posix_spawnp);

/* A larger environment is passed on as it is, since its copy has to fit on the caller's stack. */
enum { MAX_ENTRIES = 2048, MAX_PRELOADS = 4096, MAX_ADDED = 4 };

enum way { BY_NAME, BY_SEARCH, BY_DESCRIPTOR, BY_DIRECTORY };

struct start {
    enum way way;
    int dirfd;
    const char *path;
    int flags;
    char *const *argv;
    char *const *envp;
    /* For posix_spawn. */
    bool spawns;
    pid_t *pid;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

static long ask_about(const struct start *start, const char *path) {
    int flags = start->way == BY_DESCRIPTOR ? AT_EMPTY_PATH : start->flags;
    return remote_call(SYS_execveat, start->dirfd, (long)path, (long)start->argv, 0, flags);
}

/* Asks about the file that libc's own search is going to find. */
static long ask_about_search(const struct start *start) {
    const char *folders = environment_get(as_constant(environ), "PATH");
    size_t name_size = strlen(start->path) + 1;
    for (folders = folders ? folders : "/bin:/usr/bin";; folders++) {
        char candidate[PATH_MAX];
        size_t length = strcspn(folders, ":");
        if (length + 1 + name_size <= sizeof candidate) {
            memcpy(candidate, folders, length);
            candidate[length] = '/';
            memcpy(candidate + length + (length > 0), start->path, name_size);
            if (raw_syscall(SYS_faccessat, AT_FDCWD, (long)candidate, X_OK, 0, 0, 0) == 0) {
                return ask_about(start, candidate);
            }
        }
        if (!*(folders += length)) {
            return REMOTE_PROCEED;
        }
    }
}

static int call_libc(const struct start *start, char *const *envp) {
    if (start->spawns) {
        return (start->way == BY_SEARCH ? NEXT(posix_spawnp) : NEXT(posix_spawn))(
            start->pid, start->path, start->actions, start->attributes, start->argv, envp);
    }
    do {
        if (start->way == BY_NAME) {
            NEXT(execve)(start->path, start->argv, envp);
        } else if (start->way == BY_SEARCH) {
            NEXT(execvpe)(start->path, start->argv, envp);
        } else if (start->way == BY_DESCRIPTOR) {
            NEXT(fexecve)(start->dirfd, start->argv, envp);
        } else {
            NEXT(execveat)(start->dirfd, start->path, start->argv, envp, start->flags);
        }
    } while (errno == EINTR);
    return -1;
}

static size_t count_of(char *const *list) {
    size_t count = 0;
    while (list && list[count]) {
        count++;
    }
    return count;
}

static int start_with_shim(const struct start *start) {
    const char *const *given = as_constant(start->envp);
    const char *others = environment_get(given, "LD_PRELOAD");
    bool lacks_shim = shim.path && !(others && strstr(others, shim.path));
    bool lacks_socket = shim.socket && !environment_get(given, SOCKET_VARIABLE);
    size_t count = count_of(start->envp);
    size_t others_length = others ? strlen(others) : 0;
    if (!(lacks_shim || lacks_socket) || count > MAX_ENTRIES || others_length > MAX_PRELOADS) {
        return call_libc(start, start->envp);
    }
    char *preload = NULL;
    if (lacks_shim) {
        preload = alloca(sizeof "LD_PRELOAD=:" + others_length + strlen(shim.path));
        char *end = stpcpy(preload, "LD_PRELOAD=");
        stpcpy(others_length ? stpcpy(stpcpy(end, others), ":") : end, shim.path);
    }
    const char **list = alloca((count + MAX_ADDED) * sizeof *list);
    const char **next = list;
    if (preload && !others) {
        *next++ = preload;
    }
    if (lacks_socket) {
        *next++ = shim.socket;
    }
    if (next > list) {
        *next++ = RESTORED_MARKER;
    }
    for (size_t i = 0; i < count; i++) {
        *next++ = preload && environment_value(given[i], "LD_PRELOAD") ? preload : given[i];
    }
    *next = NULL;
    return call_libc(start, as_mutable(list));
}

static int funnel(const struct start *start) {
    /* Each miss along PATH would be a trip to the supervisor. */
    if (start->way == BY_NAME && !start->spawns && is_missing(AT_FDCWD, start->path, true)) {
        return -1;
    }
    if (shim.socket) {
        bool searches = start->way == BY_SEARCH && !strchr(start->path, '/');
        long answer = searches ? ask_about_search(start) : ask_about(start, start->path);
        /* A spawn may change its directory first. What is found only there is left to Landlock. */
        if (answer != REMOTE_PROCEED && !(start->spawns && answer == -ENOENT)) {
            return start->spawns ? (int)-answer : with_errno(answer);
        }
    }
    return start_with_shim(start);
}

static int exec(enum way way, const char *path, char *const *argv, char *const *envp) {
    return funnel(&(struct start){.way = way, .dirfd = AT_FDCWD, .path = path, .argv = argv, .envp = envp});
}

EXPORT int execve(const char *path, char *const argv[], char *const envp[]) {
    return exec(BY_NAME, path, argv, envp);
}

EXPORT int execv(const char *path, char *const argv[]) {
    return exec(BY_NAME, path, argv, environ);
}

EXPORT int execvp(const char *file, char *const argv[]) {
    return exec(BY_SEARCH, file, argv, environ);
}

EXPORT int execvpe(const char *file, char *const argv[], char *const envp[]) {
    return exec(BY_SEARCH, file, argv, envp);
}

EXPORT int fexecve(int fd, char *const argv[], char *const envp[]) {
    return funnel(&(struct start){.way = BY_DESCRIPTOR, .dirfd = fd, .path = "", .argv = argv, .envp = envp});
}

EXPORT int execveat(int dirfd, const char *path, char *const argv[], char *const envp[], int flags) {
    return funnel(&(struct start){
        .way = BY_DIRECTORY, .dirfd = dirfd, .path = path, .flags = flags, .argv = argv, .envp = envp});
}

static int exec_list(enum way way, const char *path, const char *first, va_list rest, bool has_environment) {
    va_list counting;
    va_copy(counting, rest);
    size_t count = 0;
    for (const char *word = first; word; word = va_arg(counting, const char *)) {
        count++;
    }
    char *const *envp = has_environment ? va_arg(counting, char *const *) : environ;
    va_end(counting);
    const char **argv = alloca((count + 1) * sizeof *argv);
    argv[0] = first;
    for (size_t i = 1; i <= count; i++) {
        argv[i] = va_arg(rest, const char *);
    }
    return exec(way, path, as_mutable(argv), envp);
}

#define EXEC_LIST(name, way, has_environment)                                                                \
    EXPORT int name(const char *path, const char *first, ...) {                                              \
        va_list rest;                                                                                        \
        va_start(rest, first);                                                                               \
        int result = exec_list(way, path, first, rest, has_environment);                                     \
        va_end(rest);                                                                                        \
        return result;                                                                                       \
    }

EXEC_LIST(execl, BY_NAME, false)
EXEC_LIST(execle, BY_NAME, true)
EXEC_LIST(execlp, BY_SEARCH, false)

#define SPAWN(name, way)                                                                                     \
    EXPORT int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,                 \
                    const posix_spawnattr_t *attributes, char *const argv[], char *const envp[]) {           \
        return funnel(&(struct start){way, AT_FDCWD, path, 0, argv, envp, true, pid, actions, attributes});  \
    }

SPAWN(posix_spawn, BY_NAME)
SPAWN(posix_spawnp, BY_SEARCH)
