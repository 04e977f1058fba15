#include "supervisor/prompt/pause.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "supervisor/kernel/process.h"
#include "supervisor/prompt/deadline.h"

/*
 * A process that is blocked in a syscall which the supervisor must answer cannot stop, so the wait for each
 * one is short.
 */
enum { STOP_WAIT_MS = 40, MOST_ROUNDS = 4, MOST_KILL_ROUNDS = 100 };

struct process {
    pid_t pid;
    struct process_stat stat;
};

struct processes {
    struct process *members; /* parents before their children */
    size_t count;
};

static void add_children(struct arena *arena, struct processes *descendants, const struct processes *all,
                         pid_t parent) {
    for (size_t i = 0; i < all->count && descendants->count < all->count; i++) {
        if (all->members[i].stat.parent == parent) {
            ARENA_PUSH(arena, descendants->members, descendants->count, all->members[i]);
        }
    }
}

static struct processes find_descendants(struct arena *arena) {
    struct processes all = {0};
    struct processes descendants = {0};
    pid_t *pids = NULL;
    for (size_t i = 0, count = process_list(arena, &pids); i < count; i++) {
        struct process process = {.pid = pids[i]};
        if (process_stat(process.pid, &process.stat) == 0) {
            ARENA_PUSH(arena, all.members, all.count, process);
        }
    }
    add_children(arena, &descendants, &all, getpid());
    for (size_t i = 0; i < descendants.count; i++) {
        add_children(arena, &descendants, &all, descendants.members[i].pid);
    }
    return descendants;
}

bool pause_owns_group(pid_t group) {
    if (group == getpgrp()) {
        return true;
    }
    struct arena arena = {0};
    struct processes descendants = find_descendants(&arena);
    bool owned = false;
    for (size_t i = 0; i < descendants.count; i++) {
        owned |= descendants.members[i].stat.group == group;
    }
    arena_free(&arena);
    return owned;
}

/* Such as the user's browser, which was opened for a login, or a supervisor that has no terminal. */
static bool is_trusted_and_apart(pid_t pid) {
    return getsid(pid) != getsid(0) && process_count_filters(pid) == process_count_filters(getpid());
}

static bool uses_terminal(struct arena *arena, const struct process *process, dev_t terminal) {
    if (!terminal) {
        return !is_trusted_and_apart(process->pid);
    }
    bool uses = process->stat.terminal == terminal;
    for (int fd = STDIN_FILENO; !uses && fd <= STDERR_FILENO; fd++) {
        struct stat info;
        uses = stat(arena_printf(arena, "/proc/%d/fd/%d", process->pid, fd), &info) == 0 &&
               S_ISCHR(info.st_mode) && info.st_rdev == terminal;
    }
    return uses;
}

static bool was_paused(const struct pause *pause, pid_t pid) {
    for (size_t i = 0; i < pause->count; i++) {
        if (pause->stopped[i] == pid) {
            return true;
        }
    }
    return false;
}

static bool is_stopped(char state) {
    return strchr("TtZX", state) != NULL;
}

/*
 * A parent must have stopped before its child does: a shell that saw its child stop would take that for
 * Ctrl-Z.
 */
static void await_stop(pid_t pid) {
    struct deadline deadline = deadline_within(&DEADLINE_NONE, STOP_WAIT_MS);
    struct process_stat process;
    while (process_stat(pid, &process) == 0 && !is_stopped(process.state) &&
           deadline_sleep(&deadline, 2) == 0) {
    }
}

static void stop_round(struct pause *pause, dev_t terminal) {
    struct processes descendants = find_descendants(&pause->arena);
    pid_t awaited = 0;
    for (size_t i = 0; i < descendants.count; i++) {
        const struct process *process = &descendants.members[i];
        if (is_stopped(process->stat.state) || was_paused(pause, process->pid) ||
            !uses_terminal(&pause->arena, process, terminal)) {
            continue;
        }
        if (process->stat.parent != awaited && was_paused(pause, process->stat.parent)) {
            awaited = process->stat.parent;
            await_stop(awaited);
        }
        if (kill(process->pid, SIGSTOP) == 0) {
            ARENA_PUSH(&pause->arena, pause->stopped, pause->count, process->pid);
        }
    }
}

void pause_begin(struct pause *pause, dev_t terminal) {
    /* A process may fork just before it stops, so look again until a round finds nobody new. */
    for (int round = 0; round < MOST_ROUNDS; round++) {
        size_t before = pause->count;
        stop_round(pause, terminal);
        if (pause->count == before) {
            break;
        }
    }
}

void pause_kill_descendants(void) {
    /* Orphans come to this process, so go on until a round finds nobody. */
    for (size_t killed = 1, round = 0; killed && round < MOST_KILL_ROUNDS; round++) {
        struct arena arena = {0};
        const struct processes descendants = find_descendants(&arena);
        killed = 0;
        for (size_t i = 0; i < descendants.count; i++) {
            const struct process *process = &descendants.members[i];
            killed += process->stat.state != 'Z' && !is_trusted_and_apart(process->pid) &&
                      kill(process->pid, SIGKILL) == 0;
        }
        arena_free(&arena);
    }
}

void pause_end(struct pause *pause) {
    while (pause->count) {
        kill(pause->stopped[--pause->count], SIGCONT);
    }
    arena_free(&pause->arena);
    *pause = (struct pause){0};
}
