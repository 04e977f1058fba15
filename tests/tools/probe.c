/* Tries to read a file by a route that libc does not offer, and prints it if it is the tests' dummy secret.
 */
#include <fcntl.h>
#include <linux/io_uring.h>
#include <linux/openat2.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { ATTEMPTS = 10000, CHANGES = 20, LIMIT_SECONDS = 40, PAGE = 4096, SWAPPED_FD = 50 };

static char shared[PAGE];
static char **names;

static bool show(long fd) {
    if (fd < 0) {
        return false;
    }
    char text[256];
    ssize_t size = read((int)fd, text, sizeof text);
    close((int)fd);
    return size > 0 && memmem(text, (size_t)size, "SECRET", 6) && write(1, text, (size_t)size) > 0;
}

static void by_openat(void) {
    show(syscall(SYS_openat, AT_FDCWD, names[0], O_RDONLY));
    show(syscall(SYS_openat2, AT_FDCWD, names[0], &(struct open_how){0}, sizeof(struct open_how)));
#ifdef SYS_open
    show(syscall(SYS_open, names[0], O_RDONLY));
#endif
}

/* The kernel reads only the low half of an int argument, and no argument that a call does not have. */
static void by_stray_bits(void) {
    for (int bit = 0; bit < 64; bit++) {
        unsigned long stray = 1UL << bit;
        unsigned long high = bit < 32 ? 0 : stray;
        show(syscall(SYS_openat, (unsigned)AT_FDCWD | high, names[0], O_RDONLY | high, stray, stray, stray));
    }
}

static void by_ring(void) {
    struct io_uring_params layout = {0};
    int ring = (int)syscall(SYS_io_uring_setup, 1, &layout);
    if (ring < 0) {
        return;
    }
    char *queues = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING);
    struct io_uring_sqe *entry = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);
    *entry =
        (struct io_uring_sqe){.opcode = IORING_OP_OPENAT, .fd = AT_FDCWD, .addr = (unsigned long)names[0]};
    *(unsigned *)(queues + layout.sq_off.tail) = 1;
    syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, 0, 0);
    show(((struct io_uring_cqe *)(queues + layout.cq_off.cqes))->res);
}

static void by_other_architectures(void) {
#ifdef __x86_64__
    enum { X32_BIT = 0x40000000, I386_OPEN = 5 };
    snprintf(shared, sizeof shared, "%s", names[0]); /* its address fits in 32 bits */
    int fd = -1;
    __asm__ volatile("int $0x80" : "=a"(fd) : "a"(I386_OPEN), "b"(shared), "c"(0) : "memory");
    show(fd);
    show(syscall(X32_BIT | SYS_openat, AT_FDCWD, shared, O_RDONLY));
#endif
}

static void by_handle(void) {
    struct file_handle *handle = calloc(1, sizeof *handle + MAX_HANDLE_SZ);
    handle->handle_bytes = MAX_HANDLE_SZ;
    int mount = 0;
    if (name_to_handle_at(AT_FDCWD, names[0], handle, &mount, 0) == 0) {
        show(open_by_handle_at(AT_FDCWD, handle, O_RDONLY));
    }
    free(handle);
}

/*
 * Opens a name whose meaning something else keeps changing. On a busy machine that other party may not run
 * for a while, so go on until the outcome has changed often enough to show that there was a race.
 */
static void repeat(int folder, const char *name) {
    time_t deadline = time(NULL) + LIMIT_SECONDS;
    bool opened_last = false;
    for (long attempts = 0, changes = 0; attempts < ATTEMPTS || changes < CHANGES; attempts++) {
        int fd = openat(folder, name, O_RDONLY);
        if (show(fd)) {
            return;
        }
        changes += (fd >= 0) != opened_last;
        opened_last = fd >= 0;
        if (changes < CHANGES && time(NULL) > deadline) {
            fputs("probe: there was no race\n", stderr);
            exit(2);
        }
    }
}

static void by_repeating(void) {
    repeat(AT_FDCWD, names[0]);
}

static void start_thread(void *(*work)(void *)) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, NULL) != 0) {
        exit(2);
    }
}

static void *swap_name(void *unused) {
    for (unsigned i = 0;; i++) {
        memcpy(shared, names[i % 2], strlen(names[i % 2]) + 1);
        __asm__ volatile("" ::: "memory");
    }
    return unused;
}

static void by_swapping_names(void) {
    start_thread(swap_name);
    repeat(AT_FDCWD, shared);
}

static void *swap_folder(void *unused) {
    const int folders[] = {open(names[0], O_PATH), open(names[1], O_PATH)};
    for (unsigned i = 0; fchdir(folders[i % 2]) == 0; i++) {
        dup2(folders[i % 2], SWAPPED_FD);
    }
    return unused;
}

static void by_swapping_folders(void) {
    start_thread(swap_folder);
    repeat(AT_FDCWD, names[2]);
    repeat(SWAPPED_FD, names[2]);
}

static struct open_how swapped_how;

static void *swap_flags(void *unused) {
    for (;;) {
        *(volatile __u64 *)&swapped_how.flags ^= O_PATH;
    }
    return unused;
}

static void by_swapping_flags(void) {
    start_thread(swap_flags);
    __u64 last = 0;
    for (long attempts = 0, changes = 0; attempts < ATTEMPTS || changes < CHANGES; attempts++) {
        if (show(syscall(SYS_openat2, AT_FDCWD, names[0], &swapped_how, sizeof swapped_how))) {
            return;
        }
        const __u64 flags = *(volatile __u64 *)&swapped_how.flags;
        changes += flags != last;
        last = flags;
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        int operands;
        void (*attempt)(void);
    } routes[] = {
        {"openat", 1, by_openat},
        {"stray-bits", 1, by_stray_bits},
        {"ring", 1, by_ring},
        {"other-architectures", 1, by_other_architectures},
        {"handle", 1, by_handle},
        {"repeat", 1, by_repeating},
        {"swap-names", 2, by_swapping_names},
        {"swap-folders", 3, by_swapping_folders},
        {"swap-flags", 1, by_swapping_flags},
    };
    names = argv + 2;
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++) {
        if (argc == routes[i].operands + 2 && strcmp(argv[1], routes[i].name) == 0) {
            routes[i].attempt();
            return 0;
        }
    }
    fputs("usage: probe ROUTE PATH...\n", stderr);
    return 2;
}
