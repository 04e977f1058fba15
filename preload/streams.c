/* Wraps the libc functions that open a file by a call inside libc, which a preloaded `open` never sees. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "preload/core/shim.h"
#include "preload/open.h"

DECLARE_NEXT(fopen);
DECLARE_NEXT(freopen);
DECLARE_NEXT(opendir);

enum { FOLDER_FLAGS = O_RDONLY | O_NONBLOCK | O_DIRECTORY | O_CLOEXEC, MAX_MODE = 256 };
/* glibc's fopen reads this many letters of a mode, and its fdopen fewer. */
enum { FOPEN_LETTERS = 7, FDOPEN_LETTERS = 5 };

/* -1 for a mode that libc will refuse. */
static int flags_of(const char *mode) {
    size_t length = strcspn(mode, ",");
    length = length < FOPEN_LETTERS ? length : FOPEN_LETTERS;
    if (mode[0] != 'r' && mode[0] != 'w' && mode[0] != 'a') {
        return -1;
    }
    int flags = mode[0] == 'r' ? 0 : O_CREAT | (mode[0] == 'w' ? O_TRUNC : O_APPEND);
    flags |= memchr(mode, '+', length) ? O_RDWR : mode[0] == 'r' ? O_RDONLY : O_WRONLY;
    return flags | (memchr(mode, 'x', length) ? O_EXCL : 0) | (memchr(mode, 'e', length) ? O_CLOEXEC : 0);
}

enum { LEFT_TO_LIBC = -4096 };

/* Opens the file where libc cannot (the preload engine), or finds it missing. A descriptor, -errno or the
 * above. */
static long open_without_libc(const char *path, int flags) {
    if (shim.socket) {
        int fd = shim_open(AT_FDCWD, path, flags, DEFFILEMODE);
        return fd < 0 ? -errno : fd;
    }
    return !(flags & O_CREAT) && is_missing(AT_FDCWD, path, true) ? -ENOENT : LEFT_TO_LIBC;
}

static void *or_close(void *stream, int fd) {
    if (!stream && fd >= 0) {
        int saved = errno;
        close(fd);
        errno = saved;
    }
    return stream;
}

/* A stream that only appends starts at the end. */
static int seek_if_appending(int fd, int flags) {
    if (fd >= 0 && (flags & O_APPEND) && !(flags & O_RDWR)) {
        raw_syscall(SYS_lseek, fd, 0, SEEK_END, 0, 0, 0);
    }
    return fd;
}

/* fdopen ignores `c` and `,ccs=`, and reads no long mode to its end. */
static bool suits_fdopen(const char *mode) {
    return strlen(mode) <= FDOPEN_LETTERS && !strpbrk(mode, "c,");
}

/* The mode for opening /dev/null in a file's place: the same, less the `x` that would make that fail. */
static const char *without_exclusive(const char *mode, char copy[MAX_MODE]) {
    *(char *)mempcpy(copy, mode, strnlen(mode, MAX_MODE - 1)) = '\0';
    for (char *letter = copy; *letter && *letter != ','; letter++) {
        *letter = (char)(*letter == 'x' ? 'b' : *letter);
    }
    return copy;
}

/* Puts `fd` in the place of the stream's descriptor, and closes `fd` either way. */
static bool replace_descriptor(FILE *stream, int fd, int flags) {
    bool replaced =
        stream && fd >= 0 && dup3(seek_if_appending(fd, flags), fileno(stream), flags & O_CLOEXEC) >= 0;
    or_close(NULL, fd);
    return replaced;
}

/* For a mode that only fopen understands: libc opens /dev/null with it, and the file then takes that place.
 */
static FILE *open_through_null(const char *path, int flags, const char *mode) {
    char copy[MAX_MODE];
    FILE *stream = NEXT(fopen)("/dev/null", without_exclusive(mode, copy));
    if (stream && !replace_descriptor(stream, shim_open(AT_FDCWD, path, flags, DEFFILEMODE), flags)) {
        int cause = errno;
        (void)fclose(stream);
        errno = cause;
        return NULL;
    }
    return stream;
}

EXPORT FILE *fopen(const char *path, const char *mode) {
    int flags = flags_of(mode);
    if (flags >= 0 && shim.socket && !suits_fdopen(mode)) {
        return open_through_null(path, flags, mode);
    }
    long opened = flags < 0 || !suits_fdopen(mode) ? LEFT_TO_LIBC : open_without_libc(path, flags);
    if (opened != LEFT_TO_LIBC) {
        int fd = seek_if_appending(with_errno(opened), flags);
        return or_close(fd < 0 ? NULL : fdopen(fd, mode), fd);
    }
    FILE *stream = NULL;
    do {
        stream = NEXT(fopen)(path, mode);
    } while (!stream && open_should_retry(AT_FDCWD, path));
    return stream;
}

/* A failure closes the stream, so there is no second try. */
static FILE *reopen_signals_blocked(const char *path, const char *mode, FILE *stream) {
    uint64_t held = hold_signals();
    stream = NEXT(freopen)(path, mode, stream);
    release_signals(held);
    return stream;
}

/* Only libc can give a stream a new mode. It does so on /dev/null, and the file then takes that place. */
static FILE *reopen_through_null(const char *path, int flags, const char *mode, FILE *stream) {
    (void)fflush(stream);
    int fd = shim_open(AT_FDCWD, path, flags, DEFFILEMODE);
    if (fd >= 0 && fd == fileno(stream)) {
        fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    }
    if (fd < 0) {
        int cause = errno;
        reopen_signals_blocked("", mode, stream);
        errno = cause;
        return NULL;
    }
    char copy[MAX_MODE];
    stream = reopen_signals_blocked("/dev/null", without_exclusive(mode, copy), stream);
    return replace_descriptor(stream, fd, flags) ? stream : NULL;
}

EXPORT FILE *freopen(const char *path, const char *mode, FILE *stream) {
    int flags = path ? flags_of(mode) : -1;
    return flags >= 0 && (shim.socket || is_fifo(AT_FDCWD, path))
               ? reopen_through_null(path, flags, mode, stream)
               : reopen_signals_blocked(path, mode, stream);
}

EXPORT DIR *opendir(const char *path) {
    long opened = open_without_libc(path, FOLDER_FLAGS);
    if (opened != LEFT_TO_LIBC) {
        int fd = with_errno(opened);
        return or_close(fd < 0 ? NULL : fdopendir(fd), fd);
    }
    DIR *folder = NULL;
    do {
        folder = NEXT(opendir)(path);
    } while (!folder && errno == EINTR);
    return folder;
}

/* These cannot be repeated, since they change their template, so no signal may cut them short. */
// NOLINTBEGIN(bugprone-macro-parentheses): `arguments` brings its own
#define WITH_SIGNALS_BLOCKED(type, name, parameters, arguments)                                              \
    DECLARE_NEXT(name);                                                                                      \
    EXPORT type name parameters {                                                                            \
        uint64_t held = hold_signals();                                                                      \
        type result = NEXT(name) arguments;                                                                  \
        release_signals(held);                                                                               \
        return result;                                                                                       \
    }
// NOLINTEND(bugprone-macro-parentheses)

typedef int (*entry_filter)(const struct dirent *);
typedef int (*entry_order)(const struct dirent **, const struct dirent **);

// NOLINTBEGIN(bugprone-macro-parentheses): they are parameter lists
WITH_SIGNALS_BLOCKED(int, mkstemp, (char *name), (name))
WITH_SIGNALS_BLOCKED(int, mkostemp, (char *name, int flags), (name, flags))
WITH_SIGNALS_BLOCKED(int, mkstemps, (char *name, int suffix), (name, suffix))
WITH_SIGNALS_BLOCKED(int, mkostemps, (char *name, int suffix, int flags), (name, suffix, flags))
WITH_SIGNALS_BLOCKED(char *, mkdtemp, (char *name), (name))
WITH_SIGNALS_BLOCKED(FILE *, tmpfile, (void), ())
WITH_SIGNALS_BLOCKED(int, scandir,
                     (const char *path, struct dirent ***list, entry_filter filter, entry_order order),
                     (path, list, filter, order))
// NOLINTEND(bugprone-macro-parentheses)

ALIAS(fopen64, fopen);
ALIAS(freopen64, freopen);
ALIAS(mkstemp64, mkstemp);
ALIAS(mkostemp64, mkostemp);
ALIAS(mkstemps64, mkstemps);
ALIAS(mkostemps64, mkostemps);
ALIAS(tmpfile64, tmpfile);
ALIAS(scandir64, scandir);
