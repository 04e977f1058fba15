#include "supervisor/launch/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/base/table.h"
#include "supervisor/context/locate.h"

static bool is_own_folder(const char *path) {
    struct stat info;
    return lstat(path, &info) == 0 && S_ISDIR(info.st_mode) && info.st_uid == geteuid();
}

int scratch_make_folder(const char *path, struct error *error) {
    if (is_own_folder(path)) {
        return 0;
    }
    int result = file_make_dirs(path);
    if (result < 0 || !is_own_folder(path)) {
        return error_set(error, -EACCES, "cannot use the folder %s: %s", path,
                         result < 0 ? strerror(-result) : "it is not a folder of this user's; remove it");
    }
    return 0;
}

/* The loader splits LD_PRELOAD at spaces and colons and expands $, so such a name is replaced by a link. */
static int link_shim(struct arena *arena, const struct places *places, const char **shim,
                     struct error *error) {
    if (!strpbrk(*shim, " :$")) {
        return 0;
    }
    const char *link = arena_printf(arena, "%s/%016" PRIx64 ".so", places->link_dir, table_hash(*shim));
    if (scratch_make_folder(places->link_dir, error) < 0) {
        return -EACCES;
    }
    if ((symlink(*shim, link) < 0 && errno != EEXIST) ||
        strcmp(path_resolve(arena, link), path_resolve(arena, *shim)) != 0) {
        return error_set(error, -EACCES, "cannot link %s to the shim", link);
    }
    *shim = link;
    return 0;
}

/* The preload engine will make a socket beside the TMPDIR, which takes an inode even if the folders exist. */
static int check_room_for_socket(struct arena *arena, const struct places *places, struct error *error) {
    const char *trial = arena_printf(arena, "%s.%d.trial", places->temp_dir, getpid());
    int result = scratch_make_folder(trial, error);
    rmdir(trial);
    return result;
}

static int prepare_temp(struct arena *arena, const struct places *places, enum engine engine,
                        const char **shim, struct error *error) {
    if (scratch_make_folder(path_parent(arena, places->temp_dir), error) < 0 ||
        scratch_make_folder(places->temp_dir, error) < 0 ||
        (engine == ENGINE_PRELOAD && check_room_for_socket(arena, places, error) < 0)) {
        return -EACCES;
    }
    return link_shim(arena, places, shim, error);
}

/*
 * Runs must agree on the lock file whatever the state of /tmp, so it lies beside the audit log, without which
 * nothing runs anyway. With --log that folder may be missing or unusable.
 */
static void prepare_rename_locks(struct arena *arena, struct places *places) {
    file_make_dirs(places->state_dir);
    AUTO_FD int fd = open(places->rename_locks, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0) {
        places->rename_locks = path_join(arena, places->link_dir, "renames");
    }
}

int scratch_prepare(struct arena *arena, struct places *places, const struct options *options,
                    const char **ret_shim, struct error *error) {
    const char *shim = path_join(arena, places->lib_dir, "libpermwrap.so");
    if (access(shim, R_OK) < 0) {
        return error_set(error, -ENOENT, "cannot read the shim %s: %m; install permwrap again", shim);
    }
    if (prepare_temp(arena, places, options->engine, &shim, error) < 0) {
        /* A name that something else has taken is for the user to look at. */
        struct stat info;
        if (lstat(places->temp_dir, &info) == 0 && !is_own_folder(places->temp_dir)) {
            return -EACCES;
        }
        locate_temp_in(places, arena, locate_spare_temp(places, arena));
        if (prepare_temp(arena, places, options->engine, &shim, error) < 0) {
            return -EACCES;
        }
    }
    if (options->log) {
        prepare_rename_locks(arena, places);
    }
    /* Tools make their own folders below it. Without it they only lose their cache. */
    file_make_dirs(places->project_cache);
    *ret_shim = shim;
    return 0;
}
