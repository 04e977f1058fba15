#include "supervisor/prompt/pause.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/prompt/patience.h"

/* A process that waits for the supervisor cannot stop before it is answered, so nobody is awaited long. */
enum { STOP_WAIT_MS = 40, MOST_ROUNDS = 4 };

struct process {
    pid_t pid;
    pid_t parent;
    pid_t group;
    dev_t terminal;
    char state;
};

struct family {
    struct process *members; /* parents before their children */
    size_t count;
};

static bool read_process(struct arena *arena, pid_t pid, struct process *process) {
    char *line = NULL;
    if (file_read(arena, arena_printf(arena, "/proc/%d/stat", pid), 4096, &line, NULL) < 0) {
        return false;
    }
    /* "pid (name) state parent group session terminal ...", where the name may hold anything. */
    char *at = strrchr(line, ')');
    if (!at || strlen(at) < 4) {
        return false;
    }
    *process = (struct process){.pid = pid, .state = at[2]};
    process->parent = (pid_t)strtol(at + 3, &at, 10);
    process->group = (pid_t)strtol(at, &at, 10);
    strtol(at, &at, 10);
    process->terminal = (unsigned)strtol(at, NULL, 10);
    return true;
}

static void add_children(struct arena *arena, struct family *family, const struct family *all, pid_t parent) {
    for (size_t i = 0; i < all->count && family->count < all->count; i++) {
        if (all->members[i].parent == parent) {
            ARENA_PUSH(arena, family->members, family->count, all->members[i]);
        }
    }
}

static struct family find_descendants(struct arena *arena) {
    struct family all = {0};
    struct family family = {0};
    DIR *proc = opendir("/proc");
    if (!proc) {
        return family;
    }
    for (const struct dirent *entry; (entry = readdir(proc));) {
        struct process process;
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && read_process(arena, pid, &process)) {
            ARENA_PUSH(arena, all.members, all.count, process);
        }
    }
    closedir(proc);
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
        owned |= family.members[i].group == group;
    }
    arena_free(&arena);
    return owned;
}

static bool uses_terminal(struct arena *arena, const struct process *process, dev_t terminal) {
    bool uses = !terminal || process->terminal == terminal;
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
static void await_stop(struct arena *arena, pid_t pid) {
    struct patience patience = patience_within(&PATIENCE_ENDLESS, STOP_WAIT_MS);
    struct process process;
    while (read_process(arena, pid, &process) && !is_still(process.state) &&
           patience_rest(&patience, 2) == 0) {
    }
}

static void stop_round(struct pause *pause, dev_t terminal) {
    struct family family = find_descendants(&pause->arena);
    pid_t awaited = 0;
    for (size_t i = 0; i < family.count; i++) {
        const struct process *process = &family.members[i];
        if (is_still(process->state) || is_held(pause, process->pid) ||
            !uses_terminal(&pause->arena, process, terminal)) {
            continue;
        }
        if (process->parent != awaited && is_held(pause, process->parent)) {
            awaited = process->parent;
            await_stop(&pause->arena, awaited);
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
