#include "supervisor/kernel/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "policy/base/text.h"
#include "supervisor/kernel/handle.h"

enum { MAX_DEPTH = 512 };

struct tour {
    tree_visitor *visit;
    void *context;
    struct text below;
};

static int visit_folder(struct tour *tour, int parent, const char *name, int depth) {
    int fd = depth < MAX_DEPTH ? openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : -1;
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder) {
        close(fd);
        return -EACCES;
    }
    size_t length = tour->below.length;
    int result = 0;
    for (const struct dirent *entry; result == 0 && (entry = readdir(folder));) {
        struct statx info;
        int found = word_in(entry->d_name, ". ..") ? -ENOENT : handle_stat(fd, entry->d_name, &info);
        if (found < 0) {
            result = found == -ENOENT ? 0 : found;
            continue;
        }
        tour->below.length = length;
        text_addf(&tour->below, "%s%s", length ? "/" : "", entry->d_name);
        result = tour->visit(tour->context, tour->below.data, &info);
        if (result == 0 && S_ISDIR(info.stx_mode)) {
            result = visit_folder(tour, fd, entry->d_name, depth + 1);
        }
    }
    closedir(folder);
    return result;
}

int tree_visit(int parent, const char *name, tree_visitor *visit, void *context) {
    struct tour tour = {visit, context, {0}};
    int result = visit_folder(&tour, parent, name, 0);
    text_free(&tour.below);
    return result;
}
