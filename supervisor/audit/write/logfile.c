#include "supervisor/audit/write/logfile.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/path.h"

enum { APPEND_TRIES = 4 };

const char *logfile_name(struct text *name, const char *path, long generation) {
    text_clear(name);
    text_add(name, path);
    if (generation > 0) {
        text_addf(name, ".%ld", generation);
    }
    return text_string(name);
}

static int open_or_create(const char *path) {
    const int flags = O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NOFOLLOW;
    AUTO_FD int fd = open(path, flags, S_IRUSR | S_IWUSR);
    if (fd < 0 && errno == ENOENT) {
        struct arena arena = {0};
        int result = file_make_dirs(path_parent(&arena, path));
        arena_free(&arena);
        if (result < 0) {
            return result;
        }
        fd = open(path, flags, S_IRUSR | S_IWUSR);
    }
    if (fd < 0) {
        return -errno;
    }
    /* With stderr closed, the log would get its number and our messages. */
    int high = fd > STDERR_FILENO ? take_fd(&fd) : fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return high < 0 ? -errno : high;
}

static int open_current(struct logfile *log) {
    AUTO_FD int fd = open_or_create(log->path);
    struct stat info;
    if (fd < 0) {
        return fd;
    }
    if (fstat(fd, &info) < 0) {
        return -errno;
    }
    if (!S_ISREG(info.st_mode) && !S_ISCHR(info.st_mode)) {
        return -ESPIPE;
    }
    if (S_ISREG(info.st_mode) && (info.st_mode & (S_IRWXG | S_IRWXO)) && fchmod(fd, S_IRUSR | S_IWUSR) < 0) {
        return -errno;
    }
    close_fd(&log->fd);
    log->fd = take_fd(&fd);
    log->regular = S_ISREG(info.st_mode);
    log->device = info.st_dev;
    log->inode = info.st_ino;
    log->size = info.st_size;
    log->own_end = 0;
    return 0;
}

int logfile_open(struct logfile *log) {
    struct rlimit limit;
    log->size_limit = getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
    log->fd = -1;
    return open_current(log);
}

/* Whether the path still names our file. Notes its size. */
static bool is_current(struct logfile *log) {
    struct stat info;
    if (stat(log->path, &info) < 0 || info.st_ino != log->inode || info.st_dev != log->device) {
        return false;
    }
    log->size = info.st_size;
    return true;
}

static void shift_generations(const struct logfile *log) {
    struct text from = {0};
    struct text to = {0};
    long count = 1;
    while (access(logfile_name(&from, log->path, count), F_OK) == 0) {
        count++;
    }
    /* The current file goes last: once it has gone, another process may start the next rotation. */
    for (long generation = count - 1; generation >= 0; generation--) {
        logfile_name(&from, log->path, generation);
        int result = generation >= log->keep_files
                         ? unlink(from.data)
                         : rename(from.data, logfile_name(&to, log->path, generation + 1));
        if (result < 0) {
            break; /* Going on would overwrite the file that did not move. */
        }
    }
    text_free(&from);
    text_free(&to);
}

int logfile_prepare(struct logfile *log) {
    if (!log->regular) {
        return 0;
    }
    if (!is_current(log)) {
        return open_current(log);
    }
    /* While another process rotates, our line goes to the end of the old file, which is still in order. */
    if (log->max_bytes <= 0 || log->size < log->max_bytes || flock(log->fd, LOCK_EX | LOCK_NB) < 0) {
        return 0;
    }
    if (is_current(log)) {
        shift_generations(log);
    }
    flock(log->fd, LOCK_UN);
    return is_current(log) ? 0 : open_current(log);
}

/*
 * Whether our line, just written, starts at the beginning of a line. A writer that was killed or ran out of
 * space leaves half a line, and the next is appended to that. The byte before our line is known only after
 * the append, so that is when to look.
 */
static bool began_a_line(struct logfile *log, size_t length) {
    off_t known = log->own_end;
    log->own_end = lseek(log->fd, 0, SEEK_CUR);
    off_t start = log->own_end - (off_t)length;
    char before = '\n';
    return start <= 0 || start == known || pread(log->fd, &before, 1, start - 1) != 1 || before == '\n';
}

int logfile_append(struct logfile *log, const char *line, size_t length) {
    if (!log->regular) {
        return file_write_all(log->fd, line, length);
    }
    for (int i = 0; i < APPEND_TRIES; i++) {
        /* Past the limit, the kernel would end us with SIGXFSZ. */
        if ((rlim_t)log->size + length > log->size_limit) {
            return -EFBIG;
        }
        /* The rest of a short write could land after another process's line, so we start again. */
        ssize_t written = TEMP_FAILURE_RETRY(write(log->fd, line, length));
        if (written < 0) {
            return -errno;
        }
        log->size += written;
        if ((size_t)written == length && began_a_line(log, length)) {
            return 0;
        }
    }
    return -EIO;
}
