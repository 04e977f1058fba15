#include "supervisor/journal/store/retention.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/journal/store/store.h"

enum { HOURS_PER_DAY = 24, FOLDER_BYTES = 8192, DUE_SHARE = 16 };
static const int64_t HOUR = 3600L * 1000 * 1000 * 1000;

static uint64_t bytes_of(const struct stored_run *run) {
    return FOLDER_BYTES + run->progress.length + run->progress.kept_bytes;
}

static bool remove_run(struct arena *arena, const struct stored_run *run) {
    AUTO_FD int lock = store_lock(path_parent(arena, run->folder), false);
    DIR *entries = lock < 0 ? NULL : opendir(run->folder);
    if (!entries) {
        return false;
    }
    /* First, so that no run is listed whose files are going. */
    unlinkat(dirfd(entries), JOURNAL_FILE, 0);
    for (const struct dirent *entry; (entry = readdir(entries));) {
        unlinkat(dirfd(entries), entry->d_name, 0);
    }
    closedir(entries);
    return rmdir(run->folder) == 0;
}

/* One run may remove more than the store holds. That is when undo is needed most, so it gets an hour. */
static bool is_let_off(const struct stored_run *run, const struct undo_settings *settings, int64_t hours) {
    return hours < 1 && bytes_of(run) > (uint64_t)settings->max_bytes;
}

struct store_usage retention_apply(const char *journal_dir, const struct undo_settings *settings) {
    struct arena arena = {0};
    struct stored_runs runs = {0};
    store_list_all(&runs, &arena, journal_dir, NULL);
    const int64_t now = journal_now();
    uint64_t counted = 0;
    for (size_t i = 0; i < runs.count; i++) {
        const struct stored_run *run = &runs.items[i];
        counted += is_let_off(run, settings, (now - run->progress.until) / HOUR) ? 0 : bytes_of(run);
    }
    AUTO_FD int disk = open(journal_dir, O_PATH | O_CLOEXEC);
    struct store_usage left = {0};
    for (size_t i = 0; i < runs.count; i++) {
        const struct stored_run *run = &runs.items[i];
        int64_t hours = (now - run->progress.until) / HOUR;
        bool is_due = hours / HOURS_PER_DAY >= settings->max_days ||
                      (counted > (uint64_t)settings->max_bytes && !is_let_off(run, settings, hours)) ||
                      (hours >= 1 && store_is_short_of_room(disk, 0));
        if (is_due && !run->is_live && remove_run(&arena, run)) {
            counted -= bytes_of(run);
        } else {
            left.bytes += bytes_of(run);
            left.runs++;
        }
    }
    arena_free(&arena);
    return left;
}

/* Keeps count in a file of what has been added since the limits were last applied. */
static bool is_due(const char *journal_dir, const struct undo_settings *settings, uint64_t added) {
    struct arena arena = {0};
    AUTO_FD int fd = open(path_join(&arena, journal_dir, "added"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    arena_free(&arena);
    const int64_t now = journal_now();
    struct {
        int64_t since;
        uint64_t bytes;
    } tally = {now, 0};
    if (fd < 0 || flock(fd, LOCK_EX) < 0 || pread(fd, &tally, sizeof tally, 0) < 0) {
        return false;
    }
    tally.bytes += FOLDER_BYTES + added;
    bool due = tally.since > now || tally.since < now - HOUR ||
               tally.bytes > (uint64_t)settings->max_bytes / DUE_SHARE;
    if (due) {
        tally.since = now;
        tally.bytes = 0;
    }
    return pwrite(fd, &tally, sizeof tally, 0) < 0 || due;
}

void retention_apply_if_due(const char *journal_dir, const struct undo_settings *settings, uint64_t added) {
    if (is_due(journal_dir, settings, added) && fork() == 0) {
        close_range(0, ~0U, 0);
        setsid();
        retention_apply(journal_dir, settings);
        _exit(0);
    }
}
