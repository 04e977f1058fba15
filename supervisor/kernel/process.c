#include "supervisor/kernel/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "supervisor/kernel/apart.h"
#include "supervisor/kernel/handle.h"

enum {
    PAGE = 4096, /* no page is smaller, so a read within one of these succeeds or fails whole */
    FIRST_READ = 256,
    MAX_ANCESTORS = 1 << 16,
    MAX_ARGUMENT = 32 * 65536,
    MAX_ARGUMENTS = 6 << 20,
    MAX_STATUS = 1 << 20,
};

/* Numbered as in proc(5). */
enum { FIELD_STATE = 3, FIELD_PARENT = 4, FIELD_GROUP = 5, FIELD_TERMINAL = 7, FIELD_STARTED = 22 };

struct entry_name {
    char path[64];
};

/* `number` follows the name, unless it is negative. */
static struct entry_name entry_name(pid_t pid, const char *name, int number) {
    struct entry_name entry;
    struct decimal digits;
    char *end = stpcpy(stpcpy(stpcpy(stpcpy(entry.path, "/proc/"), decimal(&digits, pid)), "/"), name);
    if (number >= 0) {
        stpcpy(end, decimal(&digits, number));
    }
    return entry;
}

/* A negative number gets a name that is never there. */
static struct entry_name descriptor_name(pid_t pid, int fd) {
    return entry_name(pid, fd < 0 ? "fd/-" : "fd/", fd);
}

static struct entry_name base_name(pid_t pid, int dirfd) {
    return dirfd == AT_FDCWD ? entry_name(pid, "cwd", -1) : descriptor_name(pid, dirfd);
}

static int open_entry(struct entry_name entry, int flags) {
    int fd = open(entry.path, flags | O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

int process_open_base(pid_t pid, int dirfd) {
    return open_entry(base_name(pid, dirfd), O_PATH);
}

int process_image(pid_t pid, struct statx *ret_info) {
    return handle_stat_followed(entry_name(pid, "exe", -1).path, ret_info);
}

const char *process_folder(struct arena *arena, pid_t pid, int dirfd) {
    char name[PATH_MAX];
    ssize_t length = readlink(base_name(pid, dirfd).path, name, sizeof name);
    const char *folder = length > 0 && name[0] == '/' ? arena_strndup(arena, name, (size_t)length) : NULL;
    return folder && !ends_with(folder, PATH_REMOVED_MARK) ? folder : NULL;
}

size_t process_list(struct arena *arena, pid_t **ret_pids) {
    size_t count = 0;
    *ret_pids = NULL;
    DIR *all = opendir("/proc");
    if (!all) {
        return 0;
    }
    for (const struct dirent *entry; (entry = readdir(all));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0) {
            ARENA_PUSH(arena, *ret_pids, count, pid);
        }
    }
    closedir(all);
    return count;
}

int process_stat(pid_t pid, struct process_stat *ret_stat) {
    char text[1024];
    AUTO_FD int fd = open_entry(entry_name(pid, "stat", -1), O_RDONLY);
    ssize_t length = fd < 0 ? -1 : read(fd, text, sizeof text - 1);
    if (length <= 0) {
        return -ESRCH;
    }
    text[length] = '\0';
    /* A process chooses its name, and may put anything in it. */
    const char *name = strchr(text, '(');
    const char *at = strrchr(text, ')');
    if (!name || !at || !at[1]) {
        return -ESRCH;
    }
    *ret_stat = (struct process_stat){.state = at[2]};
    snprintf(ret_stat->name, sizeof ret_stat->name, "%.*s", (int)(at - name - 1), name + 1);
    uint64_t fields[FIELD_STARTED + 1] = {0};
    for (int field = FIELD_STATE; field <= FIELD_STARTED && (at = strchr(at + 1, ' ')); field++) {
        fields[field] = strtoull(at, NULL, 10);
    }
    ret_stat->parent = (pid_t)fields[FIELD_PARENT];
    ret_stat->group = (pid_t)fields[FIELD_GROUP];
    ret_stat->terminal = (unsigned)fields[FIELD_TERMINAL];
    ret_stat->started = fields[FIELD_STARTED];
    return 0;
}

const char *process_status(struct arena *arena, pid_t pid) {
    char *text = NULL;
    return file_read(arena, entry_name(pid, "status", -1).path, MAX_STATUS, &text, NULL) < 0 ? NULL : text;
}

const char *process_field(const char *status, const char *field) {
    size_t length = strlen(field);
    /* The first line holds the name, with its newlines escaped. */
    for (const char *line = status; line && (line = strchr(line, '\n')); line++) {
        if (strncmp(line + 1, field, length) == 0 && line[length + 1] == ':') {
            return line + length + 2;
        }
    }
    return "";
}

uint64_t process_number(const char *status, const char *field, int base) {
    return strtoull(process_field(status, field), NULL, base);
}

pid_t process_of(struct arena *arena, pid_t tid) {
    static _Atomic pid_t last_with_threads;
    /* Signal 0 goes through if the thread is of that process, which costs far less than reading /proc. */
    const pid_t guesses[] = {tid, last_with_threads};
    for (size_t i = 0; i < COUNT(guesses); i++) {
        if (tgkill(guesses[i], tid, 0) == 0) {
            return guesses[i];
        }
    }
    const pid_t found = (pid_t)process_number(process_status(arena, tid), "Tgid", 10);
    last_with_threads = found;
    return found;
}

bool process_has_left(pid_t tid, long number, int fd) {
    char state[64] = "";
    AUTO_FD int entry = open_entry(entry_name(tid, "syscall", -1), O_RDONLY);
    if (entry < 0 || read(entry, state, sizeof state - 1) < 0) {
        return errno == ENOENT || errno == ESRCH;
    }
    char *argument = NULL; /* the text is "running", or the number and the arguments */
    return strtol(state, &argument, 10) != number || strtol(argument, NULL, 16) != fd;
}

int process_read_creator(struct creator *creator, pid_t tid) {
    char head[512];
    /* An entry stays with its thread, so reading it fails if the id has passed to another. */
    ssize_t length = creator->tid == tid ? pread(creator->entry, head, sizeof head - 1, 0) : -1;
    if (length <= 0) {
        close_fd(&creator->entry);
        *creator = (struct creator){.tid = tid, .entry = open_entry(entry_name(tid, "status", -1), O_RDONLY)};
        length = read(creator->entry, head, sizeof head - 1);
    }
    head[length > 0 ? length : 0] = '\0';
    creator->umask = (mode_t)process_number(head, "Umask", 8);
    creator->table_size = process_number(head, "FDSize", 10);
    return creator->table_size ? 0 : -ESRCH;
}

bool process_has_free_descriptor(const struct creator *creator) {
    struct rlimit limit;
    if (prlimit(creator->tid, RLIMIT_NOFILE, NULL, &limit) < 0 || limit.rlim_cur > creator->table_size) {
        return true;
    }
    /* Numbers are handed out from the bottom, so the top one is nearly always free. */
    for (int number = (int)limit.rlim_cur; number-- > 0;) {
        if (readlink(descriptor_name(creator->tid, number).path, (char[1]){0}, 1) < 0) {
            return true;
        }
    }
    return false;
}

mode_t process_descriptor_mode(pid_t pid, int fd) {
    struct stat link;
    /* If the link cannot be seen, claim neither a handle nor the right to read. */
    return lstat(descriptor_name(pid, fd).path, &link) == 0 ? link.st_mode & S_IRWXU : S_IWUSR;
}

long process_count_filters(pid_t pid) {
    struct arena arena = {0};
    const char *status = process_status(&arena, pid);
    long count = status ? (long)process_number(status, "Seccomp_filters", 10) : -1;
    arena_free(&arena);
    return count;
}

/*
 * Looks for a supervisor among the ancestors, by its pid or else by its name. It also starts processes for
 * itself, such as the asker, which carry no filter beyond its own and are no part of its run.
 */
static bool is_confined_by(pid_t start, pid_t wanted, const char *name) {
    pid_t pid = start;
    pid_t child = 0;
    uint64_t child_started = UINT64_MAX;
    for (int steps = 0; pid > 1 && steps < MAX_ANCESTORS; steps++) {
        struct process_stat info;
        bool is_there = process_stat(pid, &info) == 0 && info.started <= child_started;
        if (is_there && (name ? pid != start && strcmp(info.name, name) == 0 : info.parent == wanted)) {
            long filters = process_count_filters(name ? child : pid);
            if (filters >= 0) {
                return filters > process_count_filters(name ? pid : wanted);
            }
            is_there = false;
        }
        if (!is_there && pid == start) {
            return false;
        }
        /* If an ancestor has just exited, its children have a new parent. */
        child = pid;
        pid = is_there ? info.parent : start;
        child_started = is_there ? info.started : UINT64_MAX;
    }
    return false;
}

bool process_in_run(pid_t pid) {
    if (!is_confined_by(pid, getpid(), NULL)) {
        return false;
    }
    struct arena arena = {0};
    pid_t process = apart_any() ? process_of(&arena, pid) : pid;
    arena_free(&arena);
    return process && !apart_has(process);
}

bool process_descends_from(pid_t pid, const char *name) {
    return is_confined_by(pid, 0, name);
}

static int transfer(__typeof__(process_vm_readv) *copy, pid_t pid, uint64_t address, const void *buffer,
                    size_t size) {
    struct iovec local = {(void *)(uintptr_t)buffer, size};
    struct iovec remote = {(void *)(uintptr_t)address, size};
    ssize_t length = copy(pid, &local, 1, &remote, 1, 0);
    if (length < 0) {
        return -errno;
    }
    return (size_t)length == size ? 0 : -EFAULT;
}

int process_read(pid_t pid, uint64_t address, void *buffer, size_t size) {
    return transfer(process_vm_readv, pid, address, buffer, size);
}

int process_write(pid_t pid, uint64_t address, const void *buffer, size_t size) {
    return transfer(process_vm_writev, pid, address, buffer, size);
}

/* The piece of a process's memory that was read last. Arguments mostly lie side by side. */
struct window {
    pid_t pid;
    uint64_t start;
    size_t size;
    size_t next_size;
    char bytes[PAGE];
};

/* Moves the window so that it holds `address`. */
static int move_window(struct window *window, uint64_t address) {
    if (address >= window->start && address - window->start < window->size) {
        return 0;
    }
    size_t rest_of_page = PAGE - address % PAGE;
    window->start = address;
    window->size = window->next_size < rest_of_page ? window->next_size : rest_of_page;
    window->next_size = PAGE;
    return process_read(window->pid, address, window->bytes, window->size);
}

static void open_window(struct window *window, pid_t pid) {
    window->pid = pid;
    window->start = 0;
    window->size = 0;
    window->next_size = FIRST_READ;
}

static int read_string(struct arena *arena, struct window *window, uint64_t address, size_t limit,
                       const char **ret_text) {
    struct text gathered = {0};
    int result = 0;
    while ((result = move_window(window, address + gathered.length)) == 0) {
        size_t offset = address + gathered.length - window->start;
        size_t length = strnlen(window->bytes + offset, window->size - offset);
        bool ended = length < window->size - offset;
        if (gathered.length + length >= limit) {
            result = -ENAMETOOLONG;
            break;
        }
        if (ended && gathered.length == 0) {
            *ret_text = arena_strndup(arena, window->bytes + offset, length);
            break;
        }
        text_add_bytes(&gathered, window->bytes + offset, length);
        if (ended) {
            *ret_text = arena_strndup(arena, gathered.data, gathered.length);
            break;
        }
    }
    text_free(&gathered);
    return result;
}

int process_read_string(struct arena *arena, pid_t pid, uint64_t address, size_t limit,
                        const char **ret_text) {
    struct window window;
    open_window(&window, pid);
    return read_string(arena, &window, address, limit, ret_text);
}

int process_read_strings(struct arena *arena, pid_t pid, uint64_t address, const char *const **ret_list) {
    struct window window;
    open_window(&window, pid);
    const char **list = NULL;
    size_t count = 0;
    size_t total = 0;
    uint64_t pointers[32];
    for (size_t next = 0, have = 0; address; address += sizeof *pointers) {
        if (next == have) {
            size_t fit = (PAGE - address % PAGE + sizeof *pointers - 1) / sizeof *pointers;
            have = address % sizeof *pointers ? 1 : fit < COUNT(pointers) ? fit : COUNT(pointers);
            next = 0;
            int result = process_read(pid, address, pointers, have * sizeof *pointers);
            if (result < 0) {
                return result;
            }
        }
        const char *text = "";
        uint64_t pointer = pointers[next++];
        if (!pointer) {
            break;
        }
        int result = read_string(arena, &window, pointer, MAX_ARGUMENT, &text);
        total += strlen(text) + 1 + sizeof pointer;
        if (result < 0 || total > MAX_ARGUMENTS) {
            return result < 0 && result != -ENAMETOOLONG ? result : -E2BIG;
        }
        ARENA_PUSH(arena, list, count, text);
    }
    ARENA_PUSH(arena, list, count, NULL);
    *ret_list = list;
    return 0;
}
