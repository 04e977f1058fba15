#include <stdlib.h>
#include <sys/stat.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/decide/judge.h"

static bool exists_on_disk(const char *path) {
    struct stat info;
    return lstat(path, &info) == 0;
}

static const char *find_on_path(struct arena *arena, const char *name, const char *distrusted) {
    const char *folders = getenv("PATH");
    for (const char *folder; folders && (folder = next_field(arena, &folders, ':'));) {
        const char *real = folder[0] == '/'
                               ? path_resolve_from(arena, "/", path_join(arena, folder, name), distrusted)
                               : NULL;
        if (real && !path_below(real, distrusted) && exists_on_disk(real)) {
            return real;
        }
    }
    return NULL;
}

const struct lookups DISK_LOOKUPS = {path_resolve, exists_on_disk, find_on_path};
