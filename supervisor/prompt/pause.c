#include "supervisor/prompt/pause.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "supervisor/kernel/process.h"
#include "supervisor/prompt/patience.h"

/* A process that waits for the supervisor cannot stop before it is answered, so nobody is awaited long. */
enum { STOP_WAIT_MS = 40, MOST_ROUNDS = 4 };

struct process {
    pid_t pid;
    struct process_stat stat;
};

struct family {
    struct process *members; /* parents before their children */
    size_t count;
};

static void add_children(struct arena *arena, struct family *family, const struct family *all, pid_t parent) {
    for (size_t i = 0; i < all->count && family->count < all->count; i++) {
        if (all->members[i].stat.parent == parent) {
            ARENA_PUSH(arena, family->members, family->count, all->members[i]);
        }
    }
}

static struct family find_descendants(struct arena *arena) {
    struct family all = {0};
    struct family family = {0};
    pid_t *pids = NULL;
    for (size_t i = 0, count = process_list(arena, &pids); i < count; i++) {
        struct process process = {.pid = pids[i]};
        if (process_stat(process.pid, &process.stat) == 0) {
            ARENA_PUSH(arena, all.members, all.count, process);
        }
    }
    add_children(arena, &family, &all, getpid());
    for (size_t i = 0; i < family.count; i++) {
        add_children(arena, &family, &all, family.members[i].pid);
    }
    return family;
}

bool pause_owns_group(pid_t group) {
    if (group == getpgrp()) {
        return true;
    }
    struct arena arena = {0};
    struct family family = find_descendants(&arena);
    bool owned = false;
    for (size_t i = 0; i < family.count; i++) {
        owned |= family.members[i].stat.group == group;
    }
    arena_free(&arena);
    return owned;
}

static bool uses_terminal(struct arena *arena, const struct process *process, dev_t terminal) {
    bool uses = !terminal || process->stat.terminal == terminal;
    for (int fd = STDIN_FILENO; !uses && fd <= STDERR_FILENO; fd++) {
        struct stat info;
        uses = stat(arena_printf(arena, "/proc/%d/fd/%d", process->pid, fd), &info) == 0 &&
               S_ISCHR(info.st_mode) && info.st_rdev == terminal;
    }
    return uses;
}

static bool is_held(const struct pause *pause, pid_t pid) {
    for (size_t i = 0; i < pause->count; i++) {
        if (pause->stopped[i] == pid) {
            return true;
        }
    }
    return false;
}

static bool is_still(char state) {
    return strchr("TtZX", state) != NULL;
}

/* A shell that saw its child stop would take that for Ctrl-Z. */
static void await_stop(pid_t pid) {
    struct patience patience = patience_within(&PATIENCE_ENDLESS, STOP_WAIT_MS);
    struct process_stat process;
    while (process_stat(pid, &process) == 0 && !is_still(process.state) && patience_rest(&patience, 2) == 0) {
    }
}

static void stop_round(struct pause *pause, dev_t terminal) {
    struct family family = find_descendants(&pause->arena);
    pid_t awaited = 0;
    for (size_t i = 0; i < family.count; i++) {
        const struct process *process = &family.members[i];
        if (is_still(process->stat.state) || is_held(pause, process->pid) ||
            !uses_terminal(&pause->arena, process, terminal)) {
            continue;
        }
        if (process->stat.parent != awaited && is_held(pause, process->stat.parent)) {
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

void pause_end(struct pause *pause) {
    while (pause->count) {
        kill(pause->stopped[--pause->count], SIGCONT);
    }
    arena_free(&pause->arena);
    *pause = (struct pause){0};
}
