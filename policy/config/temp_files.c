/*
 * Each record is a symlink to the entry, in a folder that no run can write. It is named after the entry's
 * identity, or, for one that is only expected, after the hash of its path.
 */
#include "policy/config/temp_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/table.h"
#include "policy/base/text.h"

/* The user may take a while to confirm a tool call in the agent's own dialog. */
enum { EXPECT_SECONDS = 600, PRUNE_ONE_IN = 64 };

static const char *record_folder(struct arena *arena, const struct places *places) {
    return arena_printf(arena, "%s/temp-files/%s", places->state_dir, places->project_key);
}

static const char *record_of(struct arena *arena, const struct places *places, const struct statx *info) {
    return arena_printf(arena, "%s/%x-%x-%llx-%llx-%x", record_folder(arena, places), info->stx_dev_major,
                        info->stx_dev_minor, info->stx_ino, info->stx_btime.tv_sec, info->stx_btime.tv_nsec);
}

static const char *expectation_of(struct arena *arena, const struct places *places, const char *real) {
    return arena_printf(arena, "%s/expected-%016" PRIx64, record_folder(arena, places), table_hash(real));
}

static bool links_to(const char *record, const char *real) {
    char target[PATH_MAX] = "";
    return readlink(record, target, sizeof target - 1) > 0 && strcmp(target, real) == 0;
}

/* Drops the records of entries that something else has removed, as a reboot does. */
static void prune(const char *folder) {
    DIR *records = opendir(folder);
    if (!records) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(records));) {
        struct stat info;
        if (fstatat(dirfd(records), entry->d_name, &info, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISLNK(info.st_mode) && time(NULL) - info.st_mtime > EXPECT_SECONDS &&
            faccessat(dirfd(records), entry->d_name, F_OK, 0) < 0) {
            unlinkat(dirfd(records), entry->d_name, 0);
        }
    }
    closedir(records);
}

static void write_record(struct arena *arena, const char *record, const char *real) {
    unlink(record);
    if (symlink(real, record) < 0 && file_make_dirs(path_parent(arena, record)) == 0) {
        (void)!symlink(real, record);
    }
    if (table_hash(record) % PRUNE_ONE_IN == 0) {
        prune(path_parent(arena, record));
    }
}

void temp_files_note(struct arena *arena, const struct places *places, const char *real,
                     const struct statx *info) {
    /* A disk uses an inode number again at once, so there it proves nothing without a birth time. tmpfs does
     * not. */
    if ((info->stx_mask & STATX_BTIME) || info->stx_dev_major == 0) {
        write_record(arena, record_of(arena, places, info), real);
    }
}

void temp_files_forget(struct arena *arena, const struct places *places, const struct statx *info) {
    unlink(record_of(arena, places, info));
}

void temp_files_expect(struct arena *arena, const struct places *places, const char *real) {
    write_record(arena, expectation_of(arena, places, real), real);
}

static bool meets_expectation(const char *record, const char *real, const struct statx *info) {
    struct stat made;
    if (!links_to(record, real) || lstat(record, &made) < 0 || info->stx_uid != geteuid()) {
        return false;
    }
    const struct statx_timestamp born = info->stx_mask & STATX_BTIME ? info->stx_btime : info->stx_ctime;
    return born.tv_sec >= made.st_mtime && born.tv_sec <= made.st_mtime + EXPECT_SECONDS;
}

bool temp_files_has(struct arena *arena, const struct places *places, const char *real,
                    const struct statx *info) {
    if (links_to(record_of(arena, places, info), real)) {
        return true;
    }
    const char *expectation = expectation_of(arena, places, real);
    if (!meets_expectation(expectation, real, info)) {
        return false;
    }
    temp_files_note(arena, places, real, info);
    unlink(expectation);
    return true;
}
