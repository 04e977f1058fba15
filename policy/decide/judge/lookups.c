#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/base/argv.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/decide/judge/judge.h"
#include "policy/knowledge/baseline.h"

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

static bool holds_repository(const char *folder) {
    enum { MOST_ENTRIES = 500 };
    DIR *entries = opendir(folder);
    if (!entries) {
        return false;
    }
    bool found = false;
    const struct dirent *entry = NULL;
    for (int count = 0; !found && count < MOST_ENTRIES && (entry = readdir(entries)); count++) {
        char name[sizeof entry->d_name + sizeof "/.git"];
        stpcpy(stpcpy(name, entry->d_name), "/.git");
        found = entry->d_name[0] != '.' && faccessat(dirfd(entries), name, F_OK, 0) == 0;
    }
    closedir(entries);
    return found;
}

const struct lookups DISK_LOOKUPS = {path_resolve, exists_on_disk, find_on_path, holds_repository};

const struct baseline *judge_baseline(const struct policy *policy, struct arena *arena) {
    struct baseline *baseline = arena_alloc(arena, sizeof *baseline);
    baseline_build(baseline, arena, policy_places(policy), as_constant(environ));
    return baseline;
}
