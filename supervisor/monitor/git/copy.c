#include "supervisor/monitor/git/copy.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/discover/git/tracker.h"
#include "supervisor/kernel/handle.h"

struct spare_name {
    char text[sizeof GIT_COPY_PREFIX + 2 * sizeof(uint64_t)];
};

int git_copy_read(struct arena *arena, int handle, struct git_copy *ret_copy) {
    if (fstat(handle, &ret_copy->info) < 0 || !S_ISREG(ret_copy->info.st_mode)) {
        return -EINVAL;
    }
    AUTO_FD int fd = handle_reopen(handle, O_RDONLY | O_NONBLOCK, 0);
    char *data = NULL;
    int result = fd < 0 ? fd : file_read_fd(arena, fd, GIT_MAX_FILE_BYTES, &data, &ret_copy->bytes.length);
    ret_copy->bytes.data = data;
    return result;
}

static int write_spare(const struct git_copy *copy, int folder, struct spare_name *ret_name) {
    uint64_t random = 0;
    if (getrandom(&random, sizeof random, 0) < 0) {
        return -errno;
    }
    snprintf(ret_name->text, sizeof ret_name->text, GIT_COPY_PREFIX "%016" PRIx64, random);
    AUTO_FD int fd = openat(folder, ret_name->text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0);
    if (fd < 0) {
        return -errno;
    }
    int result = file_write_all(fd, copy->bytes.data, copy->bytes.length);
    /* Only root can give a file away, and the usual owner is right for anyone else. */
    if (result == 0 &&
        ((fchown(fd, copy->info.st_uid, copy->info.st_gid) < 0 && errno != EPERM && errno != EINVAL) ||
         (fchmod(fd, copy->info.st_mode & ACCESSPERMS) < 0 && errno != EPERM))) {
        result = -errno;
    }
    futimens(fd, (const struct timespec[]){copy->info.st_atim, copy->info.st_mtim});
    if (result < 0) {
        unlinkat(folder, ret_name->text, 0);
    }
    return result;
}

int git_copy_install(const struct git_copy *copy, int folder, const char *name, unsigned flags) {
    struct spare_name spare;
    int result = write_spare(copy, folder, &spare);
    if (result < 0) {
        return result;
    }
    if (flags & RENAME_NOREPLACE) {
        result = file_rename_new(folder, spare.text, folder, name);
    } else if (renameat(folder, spare.text, folder, name) < 0) {
        result = -errno;
    }
    if (result < 0) {
        unlinkat(folder, spare.text, 0);
    }
    return result;
}

int git_copy_exchange(const struct git_copy *copy, int folder, const char *name, int other_folder,
                      const char *other_name) {
    struct spare_name spare;
    int result = write_spare(copy, folder, &spare);
    if (result < 0) {
        return result;
    }
    if (renameat2(folder, spare.text, folder, name, RENAME_EXCHANGE) < 0) {
        result = -errno;
    } else if (renameat(folder, spare.text, other_folder, other_name) < 0) {
        result = -errno;
        renameat2(folder, spare.text, folder, name, RENAME_EXCHANGE);
    }
    unlinkat(folder, spare.text, 0);
    return result;
}
