/* libc functions that open a file by an inner call, which no preload can see. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "preload/core/shim.h"
#include "preload/lane/lane.h"
#include "preload/open.h"

DECLARE_NEXT(fopen);
DECLARE_NEXT(freopen);
DECLARE_NEXT(opendir);

enum { FOLDER_FLAGS = O_RDONLY | O_NONBLOCK | O_DIRECTORY | O_CLOEXEC, MAX_MODE = 64 };

/* -1 for a mode that libc will refuse. */
static int flags_of(const char *mode) {
    size_t length = strcspn(mode, ",");
    if (mode[0] != 'r' && mode[0] != 'w' && mode[0] != 'a') {
        return -1;
    }
    int flags = mode[0] == 'r' ? 0 : O_CREAT | (mode[0] == 'w' ? O_TRUNC : O_APPEND);
    flags |= memchr(mode, '+', length) ? O_RDWR : mode[0] == 'r' ? O_RDONLY : O_WRONLY;
    return flags | (memchr(mode, 'x', length) ? O_EXCL : 0) | (memchr(mode, 'e', length) ? O_CLOEXEC : 0);
}

/* Opens the file apart from libc where that is the only way or the faster one. Else LANE_CLOSED. */
static long open_apart(const char *path, int flags) {
    if (shim.socket) {
        int fd = shim_open(AT_FDCWD, path, flags, DEFFILEMODE);
        return fd < 0 ? -errno : fd;
    }
    long fd = lane_open(AT_FDCWD, path, flags, DEFFILEMODE);
    return fd == LANE_CLOSED && !(flags & O_CREAT) && is_missing(AT_FDCWD, path, true) ? -ENOENT : fd;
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
static int position(int fd, int flags) {
    if (fd >= 0 && (flags & O_APPEND) && !(flags & O_RDWR)) {
        raw_syscall(SYS_lseek, fd, 0, SEEK_END, 0, 0, 0);
    }
    return fd;
}

EXPORT FILE *fopen(const char *path, const char *mode) {
    int flags = flags_of(mode);
    long apart = flags < 0 ? LANE_CLOSED : open_apart(path, flags);
    if (apart != LANE_CLOSED) {
        int fd = position(with_errno(apart), flags);
        return or_close(fd < 0 ? NULL : fdopen(fd, mode), fd);
    }
    FILE *stream = NULL;
    do {
        stream = NEXT(fopen)(path, mode);
    } while (!stream && open_should_retry(AT_FDCWD, path));
    return stream;
}

/* A failure closes the stream, so there is no second try. */
static FILE *reopen_undisturbed(const char *path, const char *mode, FILE *stream) {
    uint64_t held = hold_signals();
    stream = NEXT(freopen)(path, mode, stream);
    release_signals(held);
    return stream;
}

/* Only libc can give a stream a new mode. It does so on /dev/null, and the file then takes that place. */
static FILE *reopen_apart(const char *path, int flags, const char *mode, FILE *stream) {
    (void)fflush(stream);
    int fd = shim_open(AT_FDCWD, path, flags, DEFFILEMODE);
    if (fd >= 0 && fd == fileno(stream)) {
        fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    }
    if (fd < 0) {
        int cause = errno;
        reopen_undisturbed("", mode, stream);
        errno = cause;
        return NULL;
    }
    char shared[MAX_MODE] = "";
    memcpy(shared, mode, strnlen(mode, sizeof shared - 1));
    if (flags & O_EXCL) {
        *strchrnul(shared, 'x') = 'b';
    }
    stream = reopen_undisturbed("/dev/null", shared, stream);
    if (stream && dup3(position(fd, flags), fileno(stream), flags & O_CLOEXEC) >= 0) {
        close(fd);
        return stream;
    }
    return or_close(NULL, fd);
}

EXPORT FILE *freopen(const char *path, const char *mode, FILE *stream) {
    int flags = path ? flags_of(mode) : -1;
    return flags >= 0 && (shim.socket || is_fifo(AT_FDCWD, path)) ? reopen_apart(path, flags, mode, stream)
                                                                  : reopen_undisturbed(path, mode, stream);
}

EXPORT DIR *opendir(const char *path) {
    long apart = open_apart(path, FOLDER_FLAGS);
    if (apart != LANE_CLOSED) {
        int fd = with_errno(apart);
        return or_close(fd < 0 ? NULL : fdopendir(fd), fd);
    }
    DIR *folder = NULL;
    do {
        folder = NEXT(opendir)(path);
    } while (!folder && errno == EINTR);
    lane_note_other(folder ? dirfd(folder) : -1);
    return folder;
}

/* These cannot be repeated, since they change their template, so no signal may cut them short. */
// NOLINTBEGIN(bugprone-macro-parentheses): `arguments` brings its own
#define UNDISTURBED(type, name, parameters, arguments)                                                       \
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
UNDISTURBED(int, mkstemp, (char *name), (name))
UNDISTURBED(int, mkostemp, (char *name, int flags), (name, flags))
UNDISTURBED(int, mkstemps, (char *name, int suffix), (name, suffix))
UNDISTURBED(int, mkostemps, (char *name, int suffix, int flags), (name, suffix, flags))
UNDISTURBED(char *, mkdtemp, (char *name), (name))
UNDISTURBED(FILE *, tmpfile, (void), ())
UNDISTURBED(int, scandir, (const char *path, struct dirent ***list, entry_filter filter, entry_order order),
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
