#include <sys/stat.h>

#include "policy/base/path.h"
#include "policy/judge/judge.h"

static bool exists_on_disk(const char *path) {
    struct stat info;
    return lstat(path, &info) == 0;
}

const struct lookups DISK_LOOKUPS = {path_resolve, exists_on_disk};
