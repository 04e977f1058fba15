#include "supervisor/kernel/inherited.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "policy/rules/ruling.h"
#include "supervisor/kernel/handle.h"

static void add(struct inherited *inherited, struct arena *arena, int fd) {
    static const unsigned access_of[] = {[O_RDONLY] = ACCESS_READ,
                                         [O_WRONLY] = ACCESS_WRITE,
                                         [O_RDWR] = ACCESS_READ | ACCESS_WRITE,
                                         [O_ACCMODE] = 0};
    struct inherited_file file = {.fd = fd};
    if (fcntl(fd, F_GETFD) == 0 && handle_stat(fd, "", &file.info) == 0) {
        int flags = fcntl(fd, F_GETFL);
        file.access = flags & O_PATH ? 0 : access_of[flags & O_ACCMODE];
        ARENA_PUSH(arena, inherited->files, inherited->count, file);
    }
}

void inherited_list(struct inherited *inherited, struct arena *arena) {
    *inherited = (struct inherited){0};
    /* From Linux 6.2 the folder's size is their number. The standard three are open, and mostly no other. */
    struct stat listing;
    if (stat("/proc/self/fd", &listing) == 0 && listing.st_size == STDERR_FILENO + 1) {
        for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
            add(inherited, arena, fd);
        }
        return;
    }
    DIR *folder = opendir("/proc/self/fd");
    if (!folder) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_name[0] != '.') {
            add(inherited, arena, (int)strtol(entry->d_name, NULL, 10));
        }
    }
    closedir(folder);
}

bool inherited_has(const struct inherited *inherited, const struct statx *info, unsigned access) {
    for (size_t i = 0; i < inherited->count; i++) {
        if (same_file(&inherited->files[i].info, info) && (inherited->files[i].access & access) == access) {
            return true;
        }
    }
    return false;
}

void inherited_silence(int fd) {
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing >= 0) {
        dup3(nothing, fd, 0);
        close(nothing);
    }
}

void inherited_close(const struct inherited *inherited) {
    for (size_t i = 0; i < inherited->count; i++) {
        int fd = inherited->files[i].fd;
        if (fd > STDERR_FILENO) {
            close(fd);
        } else if (fd != STDERR_FILENO && !S_ISCHR(inherited->files[i].info.stx_mode)) {
            inherited_silence(fd);
        }
    }
}
