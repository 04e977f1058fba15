#include "supervisor/journal/write/run_log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "policy/base/file.h"

static int write_at(int fd, const struct text *bytes, uint64_t offset) {
    ssize_t written = pwrite(fd, bytes->data, bytes->length, (off_t)offset);
    return written < 0 ? -errno : (size_t)written < bytes->length ? -ENOSPC : 0;
}

static int write_header(struct run_log *log, const struct run_label *label) {
    struct journal_header header = {.version = JOURNAL_VERSION, .kind = label->kind};
    memcpy(header.magic, JOURNAL_MAGIC, sizeof header.magic);
    struct text bytes = {0};
    text_add_bytes(&bytes, (const char *)&header, sizeof header);
    const char *texts[] = {log->project, label->session, label->command, label->targets};
    for (size_t i = 0; i < COUNT(texts); i++) {
        text_add_bytes(&bytes, texts[i] ? texts[i] : "", texts[i] ? strlen(texts[i]) + 1 : 1);
    }
    log->progress.length = bytes.length;
    header.text_length = (uint32_t)(bytes.length - sizeof header);
    header.text_checksum = journal_checksum(bytes.data + sizeof header, header.text_length, header.kind);
    header.progress = log->progress;
    memcpy(bytes.data, &header, sizeof header);
    int result = write_at(log->fd, &bytes, 0);
    text_free(&bytes);
    return result;
}

/* The journal gets its name once it has a header and a lock, so that a reader never finds it without. */
static int create_in(struct run_log *log, const char *folder, const struct run_label *label) {
    static const char unfinished[] = "new";
    if ((log->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0 ||
        (log->fd = openat(log->folder, unfinished, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) < 0) {
        return -errno;
    }
    state_read(log->folder, "..", &log->project_folder);
    flock(log->fd, LOCK_EX);
    int result = write_header(log, label);
    if (result == 0 && renameat(log->folder, unfinished, log->folder, JOURNAL_FILE) < 0) {
        result = -errno;
    }
    if (result < 0) {
        unlinkat(log->folder, unfinished, 0);
    }
    return result;
}

int run_log_create(struct run_log *log, const struct places *places, const struct run_label *label) {
    state_examine_disk(places->project);
    const int64_t now = journal_now();
    *log = (struct run_log){
        .project = places->project, .folder = -1, .fd = -1, .progress = {.until = now, .changed = now}};
    struct arena arena = {0};
    const char *folder = store_run_folder(&arena, store_project_folder(&arena, places), now, label->id);
    int result = file_make_dirs(folder);
    if (result == 0 && (result = create_in(log, folder, label)) < 0) {
        close_fd(&log->fd);
        close_fd(&log->folder);
        rmdir(folder);
    }
    arena_free(&arena);
    return result;
}

bool run_log_has_successor(struct run_log *log) {
    struct file_state now;
    log->has_successor = log->has_successor || state_read(log->folder, "..", &now) < 0 ||
                         !state_has_same_time(&now, &log->project_folder);
    return log->has_successor;
}

static const char *stored_path(const struct run_log *log, const char *real) {
    const char *below = path_below(real, log->project);
    return below ? below : real;
}

uint64_t run_log_add(struct run_log *log, struct record_head head, const char *real, const char *other) {
    const char *path = real ? stored_path(log, real) : "";
    bool is_path = head.kind == RECORD_MOVE || head.kind == RECORD_EXCHANGE;
    other = !other ? "" : is_path ? stored_path(log, other) : other;
    head.path_length = (uint32_t)strlen(path);
    head.other_length = (uint32_t)strlen(other);
    head.time = journal_now();
    head.checksum = record_checksum(&head, path, other);
    uint64_t offset = log->progress.length + log->waiting.length;
    text_add_bytes(&log->waiting, (const char *)&head, sizeof head);
    text_add(&log->waiting, path);
    text_add(&log->waiting, other);
    log->count++;
    log->waiting_count++;
    log->progress.changed = head.kind == RECORD_RESULT ? log->progress.changed : head.time;
    return offset;
}

void run_log_discard(struct run_log *log) {
    log->count -= log->waiting_count;
    log->waiting_count = 0;
    text_clear(&log->waiting);
}

int run_log_flush(struct run_log *log) {
    int result = log->waiting.length ? write_at(log->fd, &log->waiting, log->progress.length) : 0;
    if (result < 0) {
        (void)!ftruncate(log->fd, (off_t)log->progress.length);
    } else {
        log->progress.length += log->waiting.length;
        log->waiting_count = 0;
    }
    run_log_discard(log);
    return result;
}

void run_log_set_outcome(const struct run_log *log, uint64_t offset, enum record_outcome outcome) {
    const uint8_t byte = (uint8_t)outcome;
    (void)!pwrite(log->fd, &byte, 1, (off_t)(offset + offsetof(struct record_head, outcome)));
}

void run_log_save_progress(const struct run_log *log) {
    (void)!pwrite(log->fd, &log->progress, sizeof log->progress, offsetof(struct journal_header, progress));
}
