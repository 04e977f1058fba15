#include "supervisor/audit/read/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/audit/write/logfile.h"

enum { SMALL_WINDOW = 128 * 1024, LARGE_WINDOW = 2 * 1024 * 1024 };

/*
 * How many missing generations in a row end the search. One may be missing because a rotation is under way,
 * or because the user deleted it.
 */
enum { MAX_GAP = 8 };

static int open_file(struct lines *lines, size_t place, const char *name, struct error *error) {
    AUTO_FD int fd = open(name, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    struct stat info;
    if (fd < 0 && errno == ENOENT) {
        return -ENOENT;
    }
    if (fd < 0 || fstat(fd, &info) < 0) {
        return error_set(error, -EIO, "cannot read the audit log %s: %m", name);
    }
    if (!S_ISREG(info.st_mode)) {
        return error_set(error, -EIO, "cannot read the audit log %s: it is not a regular file", name);
    }
    for (size_t i = 0; i < lines->count; i++) {
        if (lines->files[i].inode == info.st_ino) {
            return i < place ? -EEXIST : 0;
        }
    }
    lines->files = must_realloc(lines->files, (lines->count + 1) * sizeof *lines->files);
    memmove(lines->files + place + 1, lines->files + place, (lines->count++ - place) * sizeof *lines->files);
    lines->files[place] = (struct log_source){take_fd(&fd), info.st_ino, info.st_size, 0};
    return 0;
}

/*
 * Opens the files newest first. Rotation renames each file to the next older name, so in this order a file
 * can be met twice but never missed.
 */
static int open_new_files(struct lines *lines, struct error *error) {
    const size_t known = lines->count;
    struct text name = {0};
    int result = 0;
    for (long generation = 0, gap = 0; gap < MAX_GAP && (result == 0 || result == -ENOENT); generation++) {
        result = open_file(lines, known, logfile_name(&name, lines->path, generation), error);
        gap = result == -ENOENT ? gap + 1 : 0;
    }
    text_free(&name);
    return result == -EIO ? result : 0;
}

int lines_open(struct lines *lines, const char *path, struct error *error) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
    *lines = (struct lines){.path = path, .window = must_realloc(NULL, LARGE_WINDOW)};
    return open_new_files(lines, error);
}

int lines_refresh(struct lines *lines, struct error *error) {
    /* New files first: a run's line in a new file must not be seen without its line in the old one. */
    int result = open_new_files(lines, error);
    size_t kept = 0;
    for (size_t i = 0; i < lines->count; i++) {
        struct log_source source = lines->files[i];
        struct stat info;
        if (fstat(source.fd, &info) < 0 || (info.st_nlink == 0 && info.st_size == source.size)) {
            close(source.fd);
            continue;
        }
        source.done = info.st_size < source.size ? 0 : source.done;
        source.size = info.st_size;
        lines->files[kept++] = source;
    }
    lines->count = kept;
    return result;
}

void lines_close(struct lines *lines) {
    for (size_t i = 0; i < lines->count; i++) {
        close(lines->files[i].fd);
    }
    free(lines->files);
    free(lines->window);
}

void lines_seek(struct lines *lines, size_t file, off_t offset) {
    for (size_t i = 0; i < lines->count; i++) {
        lines->files[i].done = i < file ? lines->files[i].size : i == file ? offset : 0;
    }
}

static bool load(struct lines *lines, size_t file, char *buffer, off_t offset, size_t size) {
    ssize_t got = TEMP_FAILURE_RETRY(pread(lines->files[file].fd, buffer, size, offset));
    lines->failure = got < 0 ? errno : lines->failure;
    return got == (ssize_t)size;
}

static size_t at_most(off_t available, size_t wanted) {
    return available < (off_t)wanted ? (size_t)available : wanted;
}

static bool forward_in_file(struct lines *lines, size_t file, line_visitor *visit, void *context) {
    struct log_source *source = &lines->files[file];
    for (size_t wanted = SMALL_WINDOW; source->done < source->size;) {
        size_t size = at_most(source->size - source->done, wanted);
        if (!load(lines, file, lines->window, source->done, size)) {
            break;
        }
        const char *at = lines->window;
        for (const char *end; (end = memchr(at, '\n', size - (size_t)(at - lines->window))); at = end + 1) {
            struct line line = {at, (size_t)(end - at), file, source->done};
            source->done += end + 1 - at;
            if (!visit(&line, context)) {
                return false;
            }
        }
        if (at > lines->window) {
            wanted = SMALL_WINDOW;
        } else if (size == SMALL_WINDOW && wanted == SMALL_WINDOW) {
            wanted = LARGE_WINDOW;
        } else if (size == LARGE_WINDOW) {
            source->done += (off_t)size - 1; /* What is left of the line is visited, and is not JSON. */
        } else if (lines->following) {
            break;
        } else {
            struct line line = {at, size, file, source->done};
            source->done = source->size;
            return visit(&line, context);
        }
    }
    return true;
}

void lines_forward(struct lines *lines, line_visitor *visit, void *context) {
    for (size_t file = 0; file < lines->count && forward_in_file(lines, file, visit, context); file++) {
    }
}

static bool backward_in_file(struct lines *lines, size_t file, line_visitor *visit, void *context) {
    size_t wanted = SMALL_WINDOW;
    for (off_t end = lines->files[file].size; end > 0;) {
        const size_t size = at_most(end, wanted);
        const off_t base = end - (off_t)size;
        if (!load(lines, file, lines->window, base, size)) {
            break;
        }
        size_t left = size;
        while (left > 0) {
            size_t stop = left - (lines->window[left - 1] == '\n');
            const char *newline = memrchr(lines->window, '\n', stop);
            if (!newline && base > 0) {
                break;
            }
            left = newline ? (size_t)(newline + 1 - lines->window) : 0;
            if (!visit(&(struct line){lines->window + left, stop - left, file, base + (off_t)left},
                       context)) {
                return false;
            }
        }
        bool stuck = left == size;
        end = stuck && wanted == LARGE_WINDOW ? base : base + (off_t)left;
        wanted = stuck ? LARGE_WINDOW : SMALL_WINDOW;
    }
    return true;
}

void lines_backward(struct lines *lines, line_visitor *visit, void *context) {
    for (size_t file = lines->count; file > 0 && backward_in_file(lines, file - 1, visit, context); file--) {
    }
}

struct line lines_reread(struct lines *lines, struct line line, char *buffer) {
    line.text = buffer;
    line.length = load(lines, line.file, buffer, line.offset, line.length) ? line.length : 0;
    return line;
}
