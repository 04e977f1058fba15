#include "supervisor/caches/mirror.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "policy/base/argv.h"
#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/knowledge/caches.h"
#include "supervisor/kernel/handle.h"

struct update {
    const struct mirror *mirror;
    time_t since;
    bool changed;
};

/* Makes the folder that holds `path`, if need be. */
static int open_parent(struct arena *arena, const char *path) {
    const char *folder = path_parent(arena, path);
    int fd = handle_open(AT_FDCWD, folder, O_DIRECTORY, RESOLVE_NO_SYMLINKS);
    if (fd != -ENOENT) {
        return fd;
    }
    AUTO_FD int above = open_parent(arena, folder);
    mkdirat(above, path_basename(folder), 0700);
    return handle_open(AT_FDCWD, folder, O_DIRECTORY, RESOLVE_NO_SYMLINKS);
}

void mirror_link(struct arena *arena, const char *target, const char *path) {
    AUTO_FD int folder = open_parent(arena, path);
    const char *name = path_basename(path);
    char old[PATH_MAX] = "";
    if (readlinkat(folder, name, old, sizeof old - 1) > 0 && !same_text(old, target)) {
        unlinkat(folder, name, 0);
    }
    if (target) {
        (void)!symlinkat(target, folder, name);
    }
}

static void copy_file(struct arena *arena, const char *source, const char *path) {
    AUTO_FD int handle = handle_open(AT_FDCWD, source, 0, RESOLVE_NO_SYMLINKS);
    struct statx info;
    if (handle < 0 || handle_stat(handle, "", &info) < 0 || !S_ISREG(info.stx_mode)) {
        return;
    }
    AUTO_FD int from = open(handle_link(handle).path, O_RDONLY | O_CLOEXEC);
    AUTO_FD int folder = open_parent(arena, path);
    const char *draft = arena_printf(arena, ".permwrap-%d", getpid());
    AUTO_FD int to = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file_duplicate(from, to) < 0 || renameat(folder, draft, folder, path_basename(path)) < 0) {
        unlinkat(folder, draft, 0);
    }
}

static bool is_installed_program(const struct update *update, const FTSENT *entry) {
    return entry->fts_info == FTS_D && entry->fts_level > 0 &&
           entry->fts_level == update->mirror->installed_at;
}

static void carry_over(struct update *update, struct arena *arena, const FTSENT *entry) {
    const struct mirror *mirror = update->mirror;
    if (entry->fts_info != FTS_F && entry->fts_info != FTS_D) {
        return;
    }
    bool is_new = entry->fts_statp->st_ctime >= update->since;
    /* These are few, and are linked every time because Playwright removes those that it does not use. */
    bool is_whole = is_installed_program(update, entry);
    if (!(is_new || is_whole) || !mirror->may_read(mirror->context, arena, entry->fts_path)) {
        return;
    }
    update->changed |= is_new;
    const char *below = entry->fts_path + strlen(mirror->source);
    const char *path = arena_printf(arena, "%s%s", mirror->copy, below);
    if (entry->fts_info == FTS_D && !is_whole) {
        AUTO_FD int folder = open_parent(arena, path);
        mkdirat(folder, path_basename(path), 0700);
    } else if (is_whole || download_is_final(arena, entry->fts_path)) {
        mirror_link(arena, entry->fts_path, path);
    } else {
        copy_file(arena, entry->fts_path, path);
    }
}

/* The tool would download the file again, and try to write it through the link. */
static void drop_if_dangling(struct update *update, struct arena *arena, const FTSENT *entry) {
    if (entry->fts_info == FTS_SL && access(entry->fts_path, F_OK) < 0) {
        mirror_link(arena, NULL, entry->fts_path);
        update->changed = true;
    }
}

static void walk(struct update *update, const char *root,
                 void (*visit)(struct update *, struct arena *, const FTSENT *)) {
    const char *const roots[] = {root, NULL};
    FTS *tree = fts_open(as_mutable(roots), FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!tree) {
        return;
    }
    struct arena arena = {0};
    for (FTSENT *entry; (entry = fts_read(tree)); arena_reset(&arena)) {
        visit(update, &arena, entry);
        if (is_installed_program(update, entry)) {
            fts_set(tree, entry, FTS_SKIP);
        }
    }
    arena_free(&arena);
    fts_close(tree);
}

void mirror_update(const struct mirror *mirror) {
    struct arena arena = {0};
    /* The text of this link is the time at which the last update began. */
    const char *stamp = path_join(&arena, mirror->copy, ".permwrap-updated");
    char last[32] = "";
    bool has_run = readlink(stamp, last, sizeof last - 1) > 0;
    const char *now = arena_printf(&arena, "%lld", (long long)time(NULL));
    struct update update = {mirror, strtol(last, NULL, 10), false};
    bool is_there =
        access(mirror->source, F_OK) == 0 && mirror->may_read(mirror->context, &arena, mirror->source);
    if (is_there) {
        walk(&update, mirror->source, carry_over);
    }
    if (has_run && (update.changed || !is_there)) {
        walk(&update, mirror->copy, drop_if_dangling); /* the stamp too */
    }
    if (update.changed) {
        mirror_link(&arena, is_there ? now : NULL, stamp);
    }
    arena_free(&arena);
}
