/* Makes seeded random file calls below the working directory and prints each result: random_calls SEED COUNT
 *
 * No path can leave that directory: ".." only ever follows "anchor", a folder in it that no call names. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <utime.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define ONE_OF(type, ...)                                                                                    \
    ((const type[]){__VA_ARGS__}[below(sizeof((const type[]){__VA_ARGS__}) / sizeof(type))])

enum { FIRST_SLOT = 100, SLOTS = 4, STEPS_PER_RESET = 40, LONG_AGO = 1000000000 };

static uint64_t state;
static char root[PATH_MAX / 2];

static unsigned below(size_t limit) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)((state >> 33) % limit);
}

static int sometimes(unsigned one_in, int flags) {
    return below(one_in) == 0 ? flags : 0;
}

static int any_slot(void) {
    return FIRST_SLOT + (int)below(SLOTS);
}

/* What one call may use. It is all drawn first, so that the order of evaluation cannot matter. */
struct draw {
    char path[PATH_MAX], other[PATH_MAX];
    int folder, other_folder, slot;
    int open_flags, at_flags;
    mode_t mode;
    uid_t owner;
    unsigned number;
};

static void draw_path(char path[PATH_MAX]) {
    unsigned start = below(24);
    int length = start == 0   ? sprintf(path, "%s/", root)
                 : start == 1 ? sprintf(path, "%s/anchor/../", root)
                 : start == 2 ? sprintf(path, "/proc/self/cwd/")
                 : start == 3 ? sprintf(path, "/dev/fd/%d/", any_slot())
                              : 0;
    for (unsigned more = ONE_OF(unsigned, 0, 0, 0, 0, 1, 1, 2); more > 0; more--) {
        length += sprintf(path + length, "%c%s", "aabbc."[below(6)], below(16) ? "/" : "//");
    }
    length += below(150) ? sprintf(path + length, "%c", "aabbccddee."[below(11)])
                         : sprintf(path + length, "%0300d", 0);
    sprintf(path + length, "%s", below(14) || length > NAME_MAX ? "" : "/");
    if (below(40) == 0) {
        path[0] = '\0';
    }
}

static int draw_open_flags(void) {
    static const int extras[] = {O_EXCL, O_TRUNC, O_APPEND, O_NOFOLLOW, O_CLOEXEC, O_DIRECTORY};
    int flags = O_NONBLOCK | ONE_OF(int, O_RDONLY, O_RDONLY, O_WRONLY, O_RDWR);
    flags |= ONE_OF(int, 0, 0, 0, 0, O_CREAT, O_CREAT, O_CREAT, O_CREAT, O_PATH, O_TMPFILE, O_NOATIME);
    for (size_t i = 0; i < COUNT(extras); i++) {
        flags |= sometimes(7, extras[i]);
    }
    return flags;
}

static void draw_all(struct draw *draw) {
    draw_path(draw->path);
    draw_path(draw->other);
    draw->folder = below(4) ? AT_FDCWD : any_slot();
    draw->other_folder = below(4) ? AT_FDCWD : any_slot();
    draw->slot = any_slot();
    draw->open_flags = draw_open_flags();
    draw->at_flags = sometimes(3, AT_SYMLINK_NOFOLLOW);
    draw->at_flags |= sometimes(6, AT_EMPTY_PATH);
    draw->mode = ONE_OF(mode_t, 0777, 0777, 0755, 0755, 0700, 0644, 0500, 0300, 01755, 02775, 04755);
    draw->owner = ONE_OF(uid_t, (uid_t)-1, getuid(), 12345);
    draw->number = below(1000);
}

/* Shows what a new descriptor is, uses it, and keeps it for later calls. */
static long keep(const struct draw *draw, long result) {
    int fd = (int)result;
    struct stat info;
    if (fd < 0 || fstat(fd, &info) < 0) {
        return -1;
    }
    /* The broker reopens what it has judged, which the kernel does not do with these flags. */
    int flags = fcntl(fd, F_GETFL) & ~(O_NOFOLLOW | O_DIRECTORY);
    printf(" [mode %o flags %o %d]", info.st_mode, (unsigned)flags, fcntl(fd, F_GETFD));
    if (S_ISREG(info.st_mode)) {
        printf(" [size %ld wrote %d]", (long)info.st_size, dprintf(fd, "%u", draw->number));
    }
    dup2(fd, draw->slot);
    close(fd);
    return result;
}

static long call_open(const struct draw *d, unsigned variant) {
    char again[32];
    snprintf(again, sizeof again, "/proc/self/fd/%d", FIRST_SLOT + (int)(d->number % SLOTS));
    static const uint64_t limits[] = {0, RESOLVE_BENEATH, RESOLVE_IN_ROOT, RESOLVE_NO_SYMLINKS,
                                      RESOLVE_NO_MAGICLINKS};
    /* With O_PATH, openat2 is a documented exception. */
    const struct open_how how = {.flags = (unsigned)(d->open_flags & ~O_PATH),
                                 .mode = d->open_flags & O_CREAT ? d->mode : 0,
                                 .resolve = limits[d->number % COUNT(limits)]};
    switch (variant % 5) {
    case 0:
        return keep(d, open(again, d->open_flags & ~O_NOFOLLOW, d->mode));
    case 1:
        return keep(d, syscall(SYS_openat2, d->folder, d->path, &how, sizeof how));
    case 2:
        return keep(d, open(d->path, d->open_flags, d->mode));
    default:
        return keep(d, openat(d->folder, d->path, d->open_flags, d->mode));
    }
}

static long call_stream(const struct draw *d, unsigned variant) {
    struct stat info;
    if (variant % 2) {
        DIR *folder = opendir(d->path);
        return folder ? closedir(folder) : -1;
    }
    if (stat(d->path, &info) == 0 && S_ISFIFO(info.st_mode)) {
        return 0; /* it would wait for a peer */
    }
    static const char *const modes[] = {"r", "w", "a", "r+", "wx", "re"};
    FILE *file = fopen(d->path, modes[d->number % COUNT(modes)]);
    return file ? fclose(file) : -1;
}

static long call_make(const struct draw *d, unsigned variant) {
    switch (variant % 6) {
    case 0:
        return symlink(d->other, d->path);
    case 1:
        return symlinkat(d->other, d->folder, d->path);
    case 2:
        return mknodat(d->folder, d->path, (d->number % 2 ? S_IFIFO : S_IFREG) | d->mode, 0);
    case 3:
        return mkdirat(d->folder, d->path, d->mode);
    default:
        return mkdir(d->path, d->mode);
    }
}

static long call_remove(const struct draw *d, unsigned variant) {
    switch (variant % 4) {
    case 0:
        return unlink(d->path);
    case 1:
        return rmdir(d->path);
    case 2:
        return remove(d->path);
    default:
        return unlinkat(d->folder, d->path, d->number % 2 ? AT_REMOVEDIR : 0);
    }
}

static long call_move(const struct draw *d, unsigned variant) {
    if (strlen(d->path) > NAME_MAX || strlen(d->other) > NAME_MAX) {
        return 0; /* if the other path is wrong too, the broker may report either fault */
    }
    char unnamed[32];
    snprintf(unnamed, sizeof unnamed, "/proc/self/fd/%d", d->slot);
    switch (variant % 5) {
    case 0:
        return rename(d->path, d->other);
    case 1:
        return renameat2(d->folder, d->path, d->other_folder, d->other, d->number % 4);
    case 2:
        return link(d->path, d->other);
    case 3:
        return linkat(AT_FDCWD, unnamed, d->other_folder, d->other, AT_SYMLINK_FOLLOW);
    default:
        return linkat(d->folder, d->path, d->other_folder, d->other, d->number % 2 ? AT_SYMLINK_FOLLOW : 0);
    }
}

static long call_own(const struct draw *d, unsigned variant) {
    switch (variant % 7) {
    case 0:
        return chmod(d->path, d->mode);
    case 1:
        return fchmod(d->slot, d->mode);
    case 2:
        return fchmodat(d->folder, d->path, d->mode, d->at_flags & AT_SYMLINK_NOFOLLOW);
    case 3:
        return chown(d->path, d->owner, (gid_t)-1);
    case 4:
        return lchown(d->path, (uid_t)-1, d->owner);
    case 5:
        return fchown(d->slot, d->owner, (gid_t)-1);
    default:
        return fchownat(d->folder, d->path, d->owner, (gid_t)-1, d->at_flags);
    }
}

static long call_change(const struct draw *d, unsigned variant) {
    const time_t when = LONG_AGO + d->number;
    const struct timespec times[] = {{when, d->number % 3 ? 1 : UTIME_OMIT}, {when, d->number % 20 ? 2 : -1}};
    switch (variant % 9) {
    case 0:
        return truncate(d->path, (off_t)d->number - 50);
    case 1:
        return utimensat(d->folder, d->path, times, d->at_flags);
    case 2:
        return futimens(d->slot, times);
    case 3:
        return utime(d->path, &(struct utimbuf){when, when});
    case 4:
        return setxattr(d->path, "user.a", "value", d->number % 6, (int)(d->number % 3));
    case 5:
        return lsetxattr(d->path, "user.b", "v", 1, 0);
    case 6:
        return fsetxattr(d->slot, "user.a", "w", 1, 0);
    case 7:
        return removexattr(d->path, "user.a");
    default:
        return fremovexattr(d->slot, "user.a");
    }
}

static long call_context(const struct draw *d, unsigned variant) {
    switch (variant % 4) {
    case 0:
        return umask(d->number % 2 ? 022 : d->number & 077);
    case 1:
        return close(d->slot);
    case 2:
        return fchdir(d->slot);
    default:
        return chdir(root);
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        long (*make)(const struct draw *, unsigned);
    } kinds[] = {{"open", call_open}, {"open", call_open},      {"stream", call_stream},
                 {"make", call_make}, {"remove", call_remove},  {"remove", call_remove},
                 {"move", call_move}, {"own", call_own},        {"change", call_change},
                 {"make", call_make}, {"context", call_context}};
    if (argc != 3 || !getcwd(root, sizeof root) || mkdir("anchor", 0700) < 0) {
        fputs("usage: random_calls SEED COUNT, in an empty folder\n", stderr);
        return 2;
    }
    state = strtoull(argv[1], NULL, 10);
    for (long step = 0, count = strtol(argv[2], NULL, 10); step < count; step++) {
        if (step % STEPS_PER_RESET == 0 && (chmod(root, 0755) < 0 || chdir(root) < 0)) {
            return 1;
        }
        struct draw draw;
        draw_all(&draw);
        unsigned kind = below(COUNT(kinds));
        unsigned variant = below(1260);
        printf("%ld %s/%u %d:'%.80s' %d:'%.80s' slot %d flags %o %x mode %o number %u", step,
               kinds[kind].name, variant, draw.folder, draw.path, draw.other_folder, draw.other, draw.slot,
               (unsigned)draw.open_flags, (unsigned)draw.at_flags, draw.mode, draw.number);
        long result = kinds[kind].make(&draw, variant);
        printf(" = %ld %s\n", result, result < 0 ? strerrorname_np(errno) : "ok");
    }
    return 0;
}
