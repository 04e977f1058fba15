#include "supervisor/journal/write/keep.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/kernel/handle.h"

enum { SMALL_BYTES = 1 << 20 };

static bool is_that_file(int folder, const char *name, const struct journal_file *file) {
    struct statx info;
    return handle_stat(folder, name, &info) == 0 && same_file(&info, file->info);
}

int keep_link(struct run_log *log, const struct journal_file *file) {
    const struct kept_name name = kept_link_name(state_of(file->info).id);
    if (linkat(file->folder, file->name, log->folder, name.text, 0) < 0) {
        return -errno;
    }
    /* Another run may have made a folder on the way a symlink to one that it cannot read. */
    if (strchr(file->name, '/') && !is_that_file(log->folder, name.text, file)) {
        unlinkat(log->folder, name.text, 0);
        return -ESTALE;
    }
    log->progress.kept_bytes += store_room_for(file->info->stx_size);
    return 0;
}

static void drop(struct run_log *log, struct kept_name name, uint64_t size) {
    if (unlinkat(log->folder, name.text, 0) == 0) {
        log->progress.kept_bytes -= store_room_for(size);
    }
}

void keep_unlink(struct run_log *log, uint64_t id, uint64_t size) {
    drop(log, kept_link_name(id), size);
}

void keep_drop_copy(struct run_log *log, const struct file_state *state) {
    drop(log, kept_copy_name(state_version(state)), state->size);
    log->copied_bytes -= state->size;
}

static int fill(const struct run_log *log, const struct undo_settings *settings, int from, int to,
                uint64_t size) {
    if (size == 0) {
        return 0;
    }
    int obstacle =
        size > (uint64_t)settings->max_copy_bytes || log->copied_bytes + size > (uint64_t)settings->max_bytes
            ? -EFBIG
        : size > SMALL_BYTES && store_is_short_of_room(to, size) ? -ENOSPC
                                                                 : 0;
    return !obstacle ? file_duplicate(from, to) : file_clone(from, to) ? 0 : obstacle;
}

/* The record that names a copy is written after it, so a copy that a kill cuts short is never used. */
static int copy_as(struct run_log *log, const struct undo_settings *settings, const struct journal_file *file,
                   const char *name) {
    AUTO_FD int from = file->name[0] ? open_limited(file->folder, file->name, O_NOFOLLOW | O_NONBLOCK, 0)
                                     : handle_reopen(file->folder, O_RDONLY | O_NONBLOCK, 0);
    if (from < 0 || (file->name[0] && !is_that_file(from, "", file))) {
        return from < 0 ? from : -ESTALE;
    }
    AUTO_FD int to = openat(log->folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (to < 0) {
        return -errno;
    }
    int result = fill(log, settings, from, to, file->info->stx_size);
    if (result < 0) {
        unlinkat(log->folder, name, 0);
    }
    return result;
}

int keep_copy(struct run_log *log, const struct undo_settings *settings, const struct journal_file *file) {
    const struct file_state state = state_of(file->info);
    int result = copy_as(log, settings, file, kept_copy_name(state_version(&state)).text);
    if (result == 0) {
        log->progress.kept_bytes += store_room_for(state.size);
        log->copied_bytes += state.size;
    }
    return result;
}
