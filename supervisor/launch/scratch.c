#include "supervisor/launch/scratch.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/base/table.h"

static bool is_own_folder(const char *path) {
    struct stat info;
    return lstat(path, &info) == 0 && S_ISDIR(info.st_mode) && info.st_uid == geteuid();
}

static int make_own_folder(const char *path, struct error *error) {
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

int scratch_prepare(struct arena *arena, const struct places *places, struct error *error) {
    if (make_own_folder(path_parent(arena, places->temp_dir), error) < 0 ||
        make_own_folder(places->temp_dir, error) < 0) {
        return -EACCES;
    }
    /* Tools make their own folders below it. Without it they only lose their cache. */
    file_make_dirs(places->project_cache);
    return 0;
}

const char *scratch_shim(struct arena *arena, const struct places *places, struct error *error) {
    const char *shim = path_join(arena, places->lib_dir, "libpermwrap.so");
    if (access(shim, R_OK) < 0) {
        error_describe(error, "cannot read the shim %s: %m; install permwrap again", shim);
        return NULL;
    }
    if (!strpbrk(shim, " :$")) {
        return shim;
    }
    /* The loader splits the list at spaces and colons, and nothing escapes them. */
    const char *link = arena_printf(arena, "%s/%016" PRIx64 ".so", places->link_dir, table_hash(shim));
    if (make_own_folder(places->link_dir, error) < 0) {
        return NULL;
    }
    if ((symlink(shim, link) < 0 && errno != EEXIST) ||
        strcmp(path_resolve(arena, link), path_resolve(arena, shim)) != 0) {
        error_describe(error, "cannot link %s to the shim", link);
        return NULL;
    }
    return link;
}
