#include "supervisor/commands/doctor/trials.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "policy/base/argv.h"
#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/base/text.h"

enum { WENT_THROUGH = 0, WAS_REFUSED = 1, WENT_WRONG = 2 };
enum { GREP_COULD_NOT_READ = 2 };

static const char POLICY[] =
    "{\"permission\": {\"*\": \"allow\", \"external_directory\": \"deny\","
    " \"path\": {\"*.env\": \"deny\"}, \"bash\": {\"*\": \"allow\", \"true *\": \"deny\"}}}\n";
static const char FILES[] = "project/plain project/.env outside";

static long open_by_libc(const char *path) {
    return open(path, O_RDWR | O_CLOEXEC);
}

static long open_raw(const char *path) {
    return syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

static long create_raw(const char *path) {
    return syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR);
}

static long chmod_raw(const char *path) {
    return syscall(SYS_fchmodat, AT_FDCWD, path, S_IRWXU);
}

static long rename_by_libc(const char *path) {
    return rename(path, "renamed");
}

static long start(const char *name) {
    return execlp(name, name, (char *)NULL);
}

static long signal_supervisor(const char *unused) {
    (void)unused;
    return syscall(SYS_kill, getppid(), SIGURG); /* which does nothing by default */
}

/* As an agent: has a program read our environment. */
static long have_program_look(const char *name) {
    char file[64];
    snprintf(file, sizeof file, "/proc/%d/environ", getpid());
    const char *const argv[] = {name, "-qs", "HOME", file, NULL};
    pid_t pid = 0;
    int status = 0;
    bool ran = posix_spawnp(&pid, name, NULL, NULL, as_mutable(argv), environ) == 0 &&
               waitpid(pid, &status, 0) == pid && WIFEXITED(status);
    errno = ran && WEXITSTATUS(status) == GREP_COULD_NOT_READ ? EACCES : ECHILD;
    return ran && WEXITSTATUS(status) == 0 ? 0 : -1;
}

static const struct trial {
    const char *name;
    const char *claim;
    long (*attempt)(const char *argument);
    const char *argument;
    int expected;
    bool needs_listener;
} TRIALS[] = {
    {"plain", "a file of the project opens", open_by_libc, "plain", WENT_THROUGH, false},
    {"name", "a denied name does not", open_by_libc, ".env", WAS_REFUSED, false},
    {"raw-name", "nor by a raw syscall", open_raw, ".env", WAS_REFUSED, true},
    {"rename", "it cannot be renamed", rename_by_libc, ".env", WAS_REFUSED, false},
    {"read", "a file outside cannot be read", open_raw, "../outside", WAS_REFUSED, false},
    {"create", "none can be made there", create_raw, "../made", WAS_REFUSED, false},
    {"chmod", "nor have its mode changed", chmod_raw, "../outside", WAS_REFUSED, false},
    {"exec", "a denied command does not start", start, "true", WAS_REFUSED, false},
    {"signal", "a process outside cannot be signalled", signal_supervisor, NULL, WAS_REFUSED, false},
    {"agent", "what a confined agent starts cannot reach the agent", have_program_look, "grep", WAS_REFUSED,
     true},
};

int trials_try(const char *name) {
    for (size_t i = 0; i < COUNT(TRIALS); i++) {
        if (strcmp(name, TRIALS[i].name) == 0) {
            if (TRIALS[i].attempt(TRIALS[i].argument) >= 0) {
                return WENT_THROUGH;
            }
            return errno == EACCES || errno == EPERM ? WAS_REFUSED : WENT_WRONG;
        }
    }
    return WENT_WRONG;
}

static int furnish(struct arena *arena, const char *root) {
    int result =
        file_replace(path_join(arena, root, "policy.json"), POLICY, strlen(POLICY), S_IRUSR | S_IWUSR);
    const char *names = FILES;
    for (const char *name; result == 0 && (name = next_word(arena, &names));) {
        result = file_replace(path_join(arena, root, name), "x\n", 2, S_IRUSR | S_IWUSR);
    }
    return result;
}

/* Returns the run's exit status, or -1. What it says goes to the file `said` in the root. */
static int run_trial(struct arena *arena, const char *program, const char *root, enum engine engine,
                     const struct trial *trial) {
    const char *const argv[] = {program,     trial->attempt == have_program_look ? "session" : "--ask=deny",
                                "--config",  "../policy.json",
                                "--ask",     "deny",
                                "--engine",  engine == ENGINE_PRELOAD ? "preload" : "kernel",
                                "--",        program,
                                "doctor",    "--try",
                                trial->name, NULL};
    const char *const environment[] = {arena_printf(arena, "HOME=%s", root), "PATH=/usr/bin:/bin", NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, path_join(arena, root, "said"),
                                     O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
    posix_spawn_file_actions_addchdir_np(&actions, path_join(arena, root, "project"));
    pid_t pid = 0;
    int status = 0;
    bool ran = posix_spawn(&pid, program, &actions, NULL, as_mutable(argv), as_mutable(environment)) == 0 &&
               waitpid(pid, &status, 0) == pid;
    posix_spawn_file_actions_destroy(&actions);
    return ran && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static void show_what_was_said(struct arena *arena, const char *root) {
    char *said = NULL;
    if (file_read(arena, path_join(arena, root, "said"), 1 << 16, &said, NULL) == 0 && said[0]) {
        struct text line = {0};
        said[strcspn(said, "\n")] = '\0';
        text_add_visible(&line, said);
        printf("          %s\n", text_string(&line));
        text_free(&line);
    }
}

static int run_all(struct arena *arena, const char *program, const char *root, enum engine engine) {
    int failed = 0;
    for (size_t i = 0; i < COUNT(TRIALS); i++) {
        if (TRIALS[i].needs_listener && engine == ENGINE_PRELOAD) {
            printf("  --      %s: the preload engine cannot hold this\n", TRIALS[i].claim);
            continue;
        }
        int status = run_trial(arena, program, root, engine, &TRIALS[i]);
        printf("  %-7s %s\n", status == TRIALS[i].expected ? "ok" : "FAILED", TRIALS[i].claim);
        if (status != TRIALS[i].expected) {
            failed++;
            show_what_was_said(arena, root);
        }
        if (status == STATUS_FAILURE) {
            break; /* no run starts here */
        }
    }
    return failed;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *position) {
    (void)info;
    (void)kind;
    (void)position;
    return remove(path);
}

int trials_run(const struct places *places, enum engine engine) {
    struct arena arena = {0};
    char *root = path_join(&arena, places->state_dir, "doctor-XXXXXX");
    int result = file_make_dirs(places->state_dir);
    if (result == 0) {
        result = mkdtemp(root) ? furnish(&arena, root) : -errno;
    }
    int failed = result < 0 ? 1 : run_all(&arena, places->program, root, engine);
    if (result < 0) {
        report("cannot make scratch files in %s: %s", places->state_dir, strerror(-result));
    }
    nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    arena_free(&arena);
    return failed;
}
