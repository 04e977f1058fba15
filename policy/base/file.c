#include "policy/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "policy/base/path.h"
#include "policy/base/text.h"

void close_fd(int *fd) {
    if (*fd >= 0) {
        int saved = errno;
        close(take_fd(fd));
        errno = saved;
    }
}

int file_read(struct arena *arena, const char *path, size_t limit, char **ret_text, size_t *ret_length) {
    /* O_NONBLOCK: a FIFO planted under a config's name must not hang the open. */
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd < 0 || fcntl(fd, F_SETFL, 0) < 0) {
        return errno > 0 ? -errno : -EIO;
    }
    return file_read_fd(arena, fd, limit, ret_text, ret_length);
}

ssize_t file_read_more(int fd, struct text *text, size_t most) {
    char *end = text_reserve(text, most);
    ssize_t size = TEMP_FAILURE_RETRY(read(fd, end, most));
    text->length += size > 0 ? (size_t)size : 0;
    text->data[text->length] = '\0';
    return size < 0 ? -errno : size;
}

int file_read_fd(struct arena *arena, int fd, size_t limit, char **ret_text, size_t *ret_length) {
    enum { FIRST_READ = 4096 };
    struct text text = {0};
    ssize_t size = 0;
    do {
        size_t room = text.capacity - text.length;
        size = file_read_more(fd, &text, room > 1 ? room - 1 : FIRST_READ);
    } while (size > 0 && text.length <= limit);
    int result = size > 0 ? -EFBIG : (int)size;
    if (result == 0) {
        *ret_text = arena_strndup(arena, text_string(&text), text.length);
        if (ret_length) {
            *ret_length = text.length;
        }
    }
    text_free(&text);
    return result;
}

int file_read_line(FILE *stream, struct text *line, struct error *error) {
    text_clear(line);
    int byte = 0;
    while (byte != '\n' && byte != EOF) {
        char chunk[8192];
        size_t size = 0;
        while (size < sizeof chunk && (byte = getc_unlocked(stream)) != EOF && byte != '\n') {
            chunk[size++] = (char)byte;
        }
        if (line->length + size > LINE_LIMIT) {
            return error_set(error, -EMSGSIZE, "a line of input is longer than %d MiB", LINE_LIMIT >> 20);
        }
        text_add_bytes(line, chunk, size);
    }
    if (ferror(stream)) {
        return error_set(error, -EIO, "cannot read the input: %m");
    }
    return byte == '\n' || line->length > 0;
}

int file_write_all(int fd, const void *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t size = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, length - done));
        if (size < 0) {
            return -errno;
        }
        done += (size_t)size;
    }
    return 0;
}

int file_in_memory(const void *bytes, size_t length) {
    AUTO_FD int fd = memfd_create("permwrap", MFD_CLOEXEC);
    int result = fd < 0 || fchmod(fd, S_IRUSR | S_IWUSR) < 0 ? -errno : file_write_all(fd, bytes, length);
    return result < 0 ? result : take_fd(&fd);
}

static int write_and_rename(char *draft, const char *path, const void *bytes, size_t length, mode_t mode) {
    AUTO_FD int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0) {
        return -errno;
    }
    int result = file_write_all(fd, bytes, length);
    if (result == 0 && (fchmod(fd, mode) < 0 || fsync(fd) < 0 || rename(draft, path) < 0)) {
        result = -errno;
    }
    if (result < 0) {
        unlink(draft);
    }
    return result;
}

int file_replace(const char *path, const void *bytes, size_t length, mode_t new_mode) {
    struct arena arena = {0};
    const char *real = path_resolve(&arena, path);
    struct stat old;
    mode_t mode = stat(real, &old) == 0 ? old.st_mode & ALLPERMS : new_mode;
    int result = file_make_dirs(path_parent(&arena, real));
    if (result == 0) {
        result = write_and_rename(arena_printf(&arena, "%s.XXXXXX", real), real, bytes, length, mode);
    }
    arena_free(&arena);
    return result;
}

int file_make_dirs(const char *path) {
    if (mkdir(path, S_IRWXU) == 0 || errno == EEXIST) {
        return 0;
    }
    const char *slash = strrchr(path, '/');
    char parent[PATH_MAX];
    if (errno != ENOENT || !slash || slash == path) {
        return -errno;
    }
    snprintf(parent, sizeof parent, "%.*s", (int)(slash - path), path);
    int result = file_make_dirs(parent);
    if (result < 0) {
        return result;
    }
    return mkdir(path, S_IRWXU) == 0 || errno == EEXIST ? 0 : -errno;
}

const char *file_change_time(struct arena *arena, const char *path) {
    struct stat info = {0};
    struct tm parts;
    char date[32] = "";
    if (stat(path, &info) == 0 && gmtime_r(&info.st_ctim.tv_sec, &parts)) {
        strftime(date, sizeof date, "%FT%T", &parts);
    }
    return arena_printf(arena, "%s.%09ldZ", date, info.st_ctim.tv_nsec);
}

int file_rename_new(int from_folder, const char *from, int to_folder, const char *to) {
    struct stat info;
    int result = renameat2(from_folder, from, to_folder, to, RENAME_NOREPLACE);
    if (result == 0 || errno != EINVAL) {
        return result < 0 ? -errno : 0;
    }
    if (fstatat(to_folder, to, &info, AT_SYMLINK_NOFOLLOW) == 0) {
        return -EEXIST;
    }
    return errno != ENOENT || renameat(from_folder, from, to_folder, to) < 0 ? -errno : 0;
}

bool file_clone(int from, int to) {
    return ioctl(to, FICLONE, from) == 0;
}

int file_duplicate(int from, int to) {
    return file_clone(from, to) ? 0 : file_copy(from, to);
}

int file_copy(int from, int to) {
    ssize_t sent = 0;
    while ((sent = sendfile(to, from, NULL, INT_MAX)) > 0) {
    }
    return sent < 0 ? -errno : 0;
}
