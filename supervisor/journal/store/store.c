#include "supervisor/journal/store/store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "policy/base/file.h"

enum { TIME_DIGITS = 16, BLOCK_BYTES = 4096, SPARE_BYTES = 256 << 20, SPARE_SHARE = 20 };

const char *store_project_folder(struct arena *arena, const struct places *places) {
    return path_join(arena, places->journal_dir, places->project_key);
}

const char *store_run_folder(struct arena *arena, const char *project_folder, int64_t started,
                             const char *id) {
    return arena_printf(arena, "%s/%0*" PRIx64 "-%s", project_folder, TIME_DIGITS, (uint64_t)started, id);
}

static bool read_texts(struct stored_run *run, struct arena *arena, int fd,
                       const struct journal_header *header) {
    size_t length = header->text_length;
    char *text = length > JOURNAL_MAX_TEXTS ? NULL : arena_alloc(arena, length + 1);
    if (!text || pread(fd, text, length, sizeof *header) != (ssize_t)length ||
        journal_checksum(text, length, header->kind) != header->text_checksum) {
        return false;
    }
    const char **fields[] = {&run->project, &run->session, &run->command, &run->targets};
    for (size_t i = 0, at = 0; i < COUNT(fields) && at < length; i++, at += strlen(text + at) + 1) {
        *fields[i] = text + at;
    }
    run->first_record = sizeof *header + length;
    return true;
}

/* Returns false if the run has no journal, as when it was killed before it had changed anything. */
static bool read_header(struct stored_run *run, struct arena *arena) {
    AUTO_FD int fd = open(path_join(arena, run->folder, JOURNAL_FILE), O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        run->damage = strerror(errno);
        return errno != ENOENT;
    }
    /* The lock is asked about first: once it is free, the header is final. */
    run->is_live = flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
    struct journal_header header = {0};
    bool is_ours = pread(fd, &header, sizeof header, 0) == sizeof header &&
                   memcmp(header.magic, JOURNAL_MAGIC, sizeof header.magic) == 0;
    if (is_ours && header.version > JOURNAL_VERSION) {
        run->damage = "a later release of permwrap wrote it";
    } else if (!is_ours || header.kind > RUN_REDO || !read_texts(run, arena, fd, &header)) {
        run->damage = "its header is damaged";
    } else {
        run->kind = (enum run_kind)header.kind;
        run->progress = header.progress;
    }
    return true;
}

void store_refresh(struct stored_run *run, struct arena *arena) {
    read_header(run, arena);
}

static void add_run(struct stored_runs *runs, struct arena *arena, const char *project_folder,
                    const char *name) {
    struct stored_run run = {.folder = path_join(arena, project_folder, name),
                             .started = (int64_t)strtoull(name, NULL, 16),
                             .project = "",
                             .session = "",
                             .command = "",
                             .targets = ""};
    run.id = path_basename(run.folder) + TIME_DIGITS + 1;
    run.progress.until = run.progress.changed = run.started;
    if (!read_header(&run, arena)) {
        /* It is listed all the same, so that its folder is removed in time. */
        run.damage = NULL;
    }
    ARENA_PUSH(arena, runs->items, runs->count, run);
}

static int by_start(const void *one, const void *other) {
    const struct stored_run *a = one;
    const struct stored_run *b = other;
    return (a->started > b->started) - (a->started < b->started);
}

static int list(struct stored_runs *runs, struct arena *arena, const char *folder, const char *id,
                bool holds_projects) {
    DIR *entries = opendir(folder);
    if (!entries) {
        return errno == ENOENT ? 0 : -errno;
    }
    int result = 0;
    for (const struct dirent *entry; result == 0 && (entry = readdir(entries));) {
        const char *name = entry->d_name;
        if (strspn(name, "0123456789abcdef") != TIME_DIGITS) {
            continue;
        }
        if (holds_projects) {
            result = list(runs, arena, path_join(arena, folder, name), id, false);
        } else if (name[TIME_DIGITS] == '-' && (!id || strcmp(name + TIME_DIGITS + 1, id) == 0)) {
            add_run(runs, arena, folder, name);
        }
    }
    closedir(entries);
    return result;
}

static int sorted(struct stored_runs *runs, int result) {
    if (runs->count > 0) {
        qsort(runs->items, runs->count, sizeof *runs->items, by_start);
    }
    return result;
}

int store_list(struct stored_runs *runs, struct arena *arena, const char *project_folder, const char *id) {
    return sorted(runs, list(runs, arena, project_folder, id, false));
}

int store_list_all(struct stored_runs *runs, struct arena *arena, const char *journal_dir, const char *id) {
    return sorted(runs, list(runs, arena, journal_dir, id, true));
}

uint64_t store_room_for(uint64_t size) {
    return (size + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
}

void store_recount(const struct stored_run *run) {
    DIR *entries = run->is_live || run->damage || run->progress.kept_bytes == 0 ? NULL : opendir(run->folder);
    if (!entries) {
        return;
    }
    uint64_t bytes = 0;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        struct file_state state;
        if (!word_in(entry->d_name, ". .. " JOURNAL_FILE) &&
            state_read(dirfd(entries), entry->d_name, &state) == 0) {
            bytes += store_room_for(state.size);
        }
    }
    AUTO_FD int fd = openat(dirfd(entries), JOURNAL_FILE, O_WRONLY | O_CLOEXEC);
    (void)!pwrite(fd, &bytes, sizeof bytes, offsetof(struct journal_header, progress.kept_bytes));
    closedir(entries);
}

int store_lock(const char *project_folder, bool waits) {
    AUTO_FD int fd = open(project_folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd < 0 || flock(fd, LOCK_EX | (waits ? 0 : LOCK_NB)) < 0 ? -errno : take_fd(&fd);
}

bool store_is_short_of_room(int fd, uint64_t wanted) {
    struct statvfs disk;
    if (fstatvfs(fd, &disk) < 0 || disk.f_blocks == 0) {
        return false;
    }
    uint64_t spare = disk.f_blocks / SPARE_SHARE * disk.f_frsize;
    return disk.f_bavail * disk.f_frsize < wanted + (spare < SPARE_BYTES ? spare : SPARE_BYTES);
}
