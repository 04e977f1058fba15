#include "supervisor/git/parser.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "policy/base/argv.h"
#include "policy/base/file.h"
#include "policy/base/text.h"
#include "supervisor/kernel/filter.h"
#include "supervisor/kernel/landlock.h"
#include "supervisor/kernel/thread.h"

enum { PATIENCE_MS = 20 * 1000, MAX_LIST_BYTES = 64 << 20, STACK_SIZE = 256 << 10 };

/* The supervisor's first thread collects every child, so the status has to come through the pipe. */
static const char LIST_SCRIPT[] = "\"$0\" config --no-includes --null --list --file -; echo $?";
static const char HASH_SCRIPT[] = "exec \"$0\" hash-object --no-filters --stdin";
static const char SYSTEM_TREES[] =
    "/usr /bin /lib /lib64 /etc/ld.so.cache /nix/store /gnu/store /home/linuxbrew/.linuxbrew";

struct parse {
    struct arena *arena;
    const char *git;
    const char *script;
    int input;
    int output;
    pid_t pid;
    int result;
};

/* The system's comes first, and none that a command could have put on PATH counts. */
static const char *find_git(struct arena *arena, const struct places *places) {
    const char *path = getenv("PATH");
    const char *folders = arena_printf(arena, "/usr/bin:/usr/local/bin:%s", path ? path : "");
    for (const char *folder; (folder = next_field(arena, &folders, ':'));) {
        const char *named = path_join(arena, "/", arena_printf(arena, "%s/git", folder));
        const char *real = folder[0] == '/' ? path_resolve_from(arena, "/", named, places->project) : NULL;
        if (real && !places_are_open_at(places, named) && !places_are_open_at(places, real) &&
            access(real, X_OK) == 0) {
            return real;
        }
    }
    return NULL;
}

static int confine(struct arena *arena, const char *git) {
    if (filter_present()) {
        return 0; /* this is inside a run, which confines git already and hides Landlock */
    }
    struct landlock landlock;
    int result = landlock_create(&landlock, landlock_abi(), true);
    if (result < 0) {
        return result;
    }
    for (const char *trees = SYSTEM_TREES, *tree; (tree = next_word(arena, &trees));) {
        landlock_grant(&landlock, tree, FS_READ);
    }
    landlock_grant(&landlock, git, FS_RUN);
    landlock_grant(&landlock, path_join(arena, git, "../../lib"), FS_READ);
    landlock_grant(&landlock, "/dev/null", FS_READ_FILE | FS_WRITE_FILE | FS_TRUNCATE);
    result = landlock_enter(&landlock);
    close(landlock.fd);
    return result;
}

/* Landlock binds one thread and what it starts, so this runs in a thread of its own. */
static void *start_confined(void *context) {
    struct parse *parse = context;
    if ((parse->result = confine(parse->arena, parse->git)) < 0) {
        return NULL;
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, parse->input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, parse->output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    posix_spawn_file_actions_addchdir_np(&actions, "/");
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    const char *argv[] = {"sh", "-c", parse->script, parse->git, NULL};
    const char *environment[] = {"GIT_CONFIG_NOSYSTEM=1", "GIT_DIR=/dev/null", NULL};
    parse->result = -posix_spawn(&parse->pid, "/bin/sh", &actions, &attributes, as_mutable(argv),
                                 as_mutable(environment));
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return NULL;
}

static int collect(int output, struct text *list) {
    for (;;) {
        char chunk[8192];
        if (TEMP_FAILURE_RETRY(poll(&(struct pollfd){.fd = output, .events = POLLIN}, 1, PATIENCE_MS)) <= 0) {
            return -ETIMEDOUT;
        }
        ssize_t size = TEMP_FAILURE_RETRY(read(output, chunk, sizeof chunk));
        if (size <= 0) {
            return size < 0 ? -errno : 0;
        }
        text_add_bytes(list, chunk, (size_t)size);
        if (list->length > MAX_LIST_BYTES) {
            return -EFBIG;
        }
    }
}

static int run(struct parse *parse, struct text *list) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0) {
        return -errno;
    }
    AUTO_FD int output = ends[0];
    parse->output = ends[1];
    pthread_t thread;
    int result = thread_start(start_confined, parse, STACK_SIZE, &thread);
    if (result == 0) {
        pthread_join(thread, NULL);
        result = parse->result == -ENOENT || parse->result == -EINVAL ? -EIO : parse->result;
    }
    close(ends[1]);
    if (result < 0) {
        return result;
    }
    if ((result = collect(output, list)) < 0) {
        kill(-parse->pid, SIGKILL);
    }
    TEMP_FAILURE_RETRY(waitpid(parse->pid, NULL, 0));
    return result;
}

/* Runs a script with `text` as its input, and adds what it prints to `output`. */
static int run_git(struct arena *arena, const struct places *places, const char *script, const char *text,
                   size_t length, struct text *output) {
    struct parse parse = {.arena = arena, .git = find_git(arena, places), .script = script};
    if (!parse.git) {
        return -ENOENT;
    }
    AUTO_FD int input = parse.input = file_in_memory(text, length);
    return input < 0 ? input : lseek(input, 0, SEEK_SET) < 0 ? -errno : run(&parse, output);
}

const char *git_hash_blob(struct arena *arena, const struct places *places, const char *content,
                          size_t length) {
    struct text output = {0};
    const char *hash = run_git(arena, places, HASH_SCRIPT, content, length, &output) == 0 && output.length > 0
                           ? arena_strndup(arena, output.data, output.length - 1)
                           : NULL;
    text_free(&output);
    return hash;
}

int git_list_config(struct arena *arena, const struct places *places, const char *text, size_t length,
                    char **ret_list, size_t *ret_length) {
    struct text list = {0};
    int result = run_git(arena, places, LIST_SCRIPT, text, length, &list);
    if (result == 0) {
        const char *last_end = memrchr(text_string(&list), '\0', list.length);
        const char *status = last_end ? last_end + 1 : text_string(&list);
        *ret_length = (size_t)(status - text_string(&list));
        *ret_list = arena_strndup(arena, text_string(&list), *ret_length);
        result = strcmp(status, "0\n") == 0 ? 0 : strcmp(status, "128\n") == 0 ? -EINVAL : -EIO;
    }
    text_free(&list);
    return result;
}
