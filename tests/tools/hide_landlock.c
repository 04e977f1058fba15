/*
 * Preloaded by `hide`: makes Landlock answer as an older ABI does. It takes itself out of the environment,
 * and follows only into the programs of its own that permwrap starts, such as its helpers.
 */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <linux/landlock.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_VARIABLES = 512 };

static long abi;
static long (*next_syscall)(long, ...);
static __typeof__(posix_spawn) *next_spawn;
static char variables[2][PATH_MAX];

__attribute__((constructor)) static void start(void) {
    static const char *const names[] = {"HIDE_LANDLOCK_ABI", "LD_PRELOAD"};
    const char *text = getenv(names[0]);
    abi = text ? strtol(text, NULL, 10) : 0;
    *(void **)&next_syscall = dlsym(RTLD_NEXT, "syscall");
    *(void **)&next_spawn = dlsym(RTLD_NEXT, "posix_spawn");
    for (size_t i = 0; i < 2 && (text = getenv(names[i])); i++) {
        (void)snprintf(variables[i], sizeof variables[i], "%s=%s", names[i], text);
        unsetenv(names[i]);
    }
}

/* It may run between a vfork and an exec, so the caller gives the room. */
static char *const *follow(const char *path, char *const *environment, char *room[MOST_VARIABLES]) {
    if (strncmp(basename(path), "permwrap", strlen("permwrap")) != 0) {
        return environment;
    }
    room[0] = variables[0];
    room[1] = variables[1];
    for (size_t i = 2; i < MOST_VARIABLES; i++) {
        if (!(room[i] = environment[i - 2])) {
            return room;
        }
    }
    abort();
}

int execve(const char *path, char *const argv[], char *const envp[]) {
    char *room[MOST_VARIABLES];
    return (int)next_syscall(SYS_execve, path, argv, follow(path, envp, room));
}

int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *file_actions,
                const posix_spawnattr_t *attrp, char *const argv[], char *const envp[]) {
    char *room[MOST_VARIABLES];
    return next_spawn(pid, path, file_actions, attrp, argv, follow(path, envp, room));
}

static bool is_known(const void *attributes, size_t size) {
    static const int file_rights[] = {0, 13, 14, 15, 15, 16, 16, 16, 16, 17};
    const uint64_t known[] = {(1U << file_rights[abi < 9 ? abi : 9]) - 1, abi >= 4 ? 3 : 0, abi >= 6 ? 3 : 0,
                              0};
    uint64_t asked[4] = {0};
    memcpy(asked, attributes, size < sizeof asked ? size : sizeof asked);
    return !((asked[0] & ~known[0]) | (asked[1] & ~known[1]) | (asked[2] & ~known[2]) | asked[3]);
}

long syscall(long number, ...) {
    va_list list;
    va_start(list, number);
    void *first = va_arg(list, void *);
    long rest[5];
    for (size_t i = 0; i < 5; i++) {
        rest[i] = va_arg(list, long);
    }
    va_end(list);
    bool asks_version =
        number == SYS_landlock_create_ruleset && (int)rest[1] == LANDLOCK_CREATE_RULESET_VERSION;
    if (number == SYS_landlock_create_ruleset && first && !is_known(first, (size_t)rest[0])) {
        errno = EINVAL;
        return -1;
    }
    long result = next_syscall(number, first, rest[0], rest[1], rest[2], rest[3], rest[4]);
    return asks_version && result > abi ? abi : result;
}
