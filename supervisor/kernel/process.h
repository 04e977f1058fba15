/* Another process, as /proc shows it. Failures are -errno. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "policy/base/arena.h"

struct process_stat {
    char name[16];
    char state; /* a letter, as ps shows it */
    pid_t parent;
    pid_t group;
    unsigned terminal; /* a device number, or 0 */
    uint64_t started;  /* tells two holders of one pid apart */
};

/*
 * glibc's other name for clone(2), used in every build for a child that shares memory as after vfork.
 * ThreadSanitizer intercepts `clone`, and would wrongly treat that child as having a copy of the memory.
 */
extern int __clone(int (*run)(void *), void *stack, int flags, void *argument, ...);

/* Every process on the machine. */
size_t process_list(struct arena *arena, pid_t **ret_pids);
int process_stat(pid_t pid, struct process_stat *ret_stat);
/* The text of /proc/PID/status, or NULL. */
const char *process_status(struct arena *arena, pid_t pid);
/* What follows "FIELD:" in such a text; "" if it is absent. */
const char *process_field(const char *status, const char *field);
uint64_t process_number(const char *status, const char *field, int base);
/* The process that a thread belongs to, or 0. */
pid_t process_of(struct arena *arena, pid_t tid);
/* Whether a thread is known not to sleep in this syscall on this descriptor. */
bool process_has_left(pid_t tid, long number, int fd);
/* An O_PATH handle on what a call's `dirfd` stands for. */
int process_open_base(pid_t pid, int dirfd);

/* The executable file that a process runs. */
int process_image(pid_t pid, struct statx *ret_info);
/* The real name of what a call's `dirfd` stands for. NULL if it has none, or may have been removed. */
const char *process_folder(struct arena *arena, pid_t pid, int dirfd);

/* What is needed to create a file for a thread. One thread tends to create many, so `entry` stays open. */
struct creator {
    pid_t tid;
    int entry; /* /proc/TID/status */
    mode_t umask;
    uint64_t table_size; /* of its descriptor table */
};
/* Start with an `entry` of -1, and close it at the end. */
int process_read_creator(struct creator *creator, pid_t tid);
bool process_has_free_descriptor(const struct creator *creator);
/* S_IRUSR and S_IWUSR, as a descriptor is open for them. An O_PATH handle has neither. */
mode_t process_descriptor_mode(pid_t pid, int fd);

/* How many seccomp filters it carries, or -1 if it is gone. */
long process_count_filters(pid_t pid);
/* Whether a process or thread belongs to the run that this process supervises. */
bool process_in_run(pid_t pid);
/* Whether it belongs to the run of any supervisor whose process has this name. */
bool process_descends_from(pid_t pid, const char *name);

/* -EFAULT for a bad address, -EPERM for a process that cannot be read. */
int process_read(pid_t pid, uint64_t address, void *buffer, size_t size);
int process_write(pid_t pid, uint64_t address, const void *buffer, size_t size);
/* -ENAMETOOLONG if there is no NUL within `limit` bytes. */
int process_read_string(struct arena *arena, pid_t pid, uint64_t address, size_t limit,
                        const char **ret_text);
/* A NULL-terminated list of strings. -E2BIG where exec would say so. */
int process_read_strings(struct arena *arena, pid_t pid, uint64_t address, const char *const **ret_list);
