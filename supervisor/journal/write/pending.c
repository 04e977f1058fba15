#include "supervisor/journal/write/pending.h"

#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "policy/base/file.h"
#include "supervisor/journal/store/digest.h"
#include "supervisor/journal/write/keep.h"
#include "supervisor/kernel/handle.h"

void pending_init(struct pending *pending) {
    *pending = (struct pending){0};
    TAILQ_INIT(&pending->by_age);
}

/* The key of a file is its first member. */
static int by_name(const void *one, const void *other) {
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

struct pending_file *pending_find(struct pending *pending, const char *real) {
    struct pending_file *const *found = tfind(&real, &pending->by_name, by_name);
    return found ? *found : NULL;
}

static void enter(struct pending *pending, struct pending_file *file, const char *start, const char *rest) {
    char *real = must_realloc(NULL, strlen(start) + strlen(rest) + 1);
    stpcpy(stpcpy(real, start), rest);
    free(file->real);
    file->real = real;
    pending_forget(pending, real, false);
    tsearch(file, &pending->by_name, by_name);
}

static void enqueue(struct pending *pending, struct pending_file *file) {
    file->touched = journal_now();
    TAILQ_INSERT_TAIL(&pending->by_age, file, queue);
}

struct pending_file *pending_touch(struct pending *pending, const char *real) {
    struct pending_file *file = pending_find(pending, real);
    if (file) {
        TAILQ_REMOVE(&pending->by_age, file, queue);
    } else {
        file = memset(must_realloc(NULL, sizeof *file), 0, sizeof *file);
        enter(pending, file, real, "");
    }
    enqueue(pending, file);
    return file;
}

static void take_out(struct pending *pending, struct pending_file *file) {
    tdelete(file, &pending->by_name, by_name);
    TAILQ_REMOVE(&pending->by_age, file, queue);
}

static void release(struct pending_file *file) {
    free(file->real);
    free(file->other_name);
    free(file);
}

/* Takes out the file with a name, or all at and below it. */
static struct pending_file **take_all(struct pending *pending, struct arena *arena, const char *real,
                                      bool is_tree) {
    struct pending_file **files = NULL;
    size_t count = 0;
    struct pending_file *next = NULL;
    for (struct pending_file *file = is_tree ? TAILQ_FIRST(&pending->by_age) : pending_find(pending, real);
         file; file = next) {
        next = is_tree ? TAILQ_NEXT(file, queue) : NULL;
        if (path_below(file->real, real)) {
            take_out(pending, file);
            ARENA_PUSH(arena, files, count, file);
        }
    }
    ARENA_PUSH(arena, files, count, NULL);
    return files;
}

void pending_forget(struct pending *pending, const char *real, bool is_tree) {
    struct arena arena = {0};
    if (is_tree || pending_find(pending, real)) {
        for (struct pending_file **file = take_all(pending, &arena, real, is_tree); *file; file++) {
            release(*file);
        }
    }
    arena_free(&arena);
}

void pending_swap(struct pending *pending, const char *one, const char *other, bool is_tree) {
    struct arena arena = {0};
    const char *names[] = {one, other};
    struct pending_file **taken[] = {take_all(pending, &arena, one, is_tree),
                                     take_all(pending, &arena, other, is_tree)};
    for (size_t side = 0; side < COUNT(names); side++) {
        for (struct pending_file **file = taken[side]; *file; file++) {
            enter(pending, *file, names[!side], (*file)->real + strlen(names[side]));
            enqueue(pending, *file);
        }
    }
    arena_free(&arena);
}

/* Returns false if the file may still be written. */
static bool find_result(const struct pending_file *file, bool has_ended, struct file_state *ret_state) {
    const char *name = file->real;
    AUTO_FD int far = handle_approach(&name);
    const int folder = far >= 0 ? far : AT_FDCWD;
    *ret_state = (struct file_state){0};
    if (state_read(folder, name, ret_state) < 0 || (file->id && ret_state->id != file->id)) {
        *ret_state = (struct file_state){.id = ret_state->id};
        return true;
    }
    if (!S_ISREG(ret_state->mode) || !(file->flags & PENDING_OPEN)) {
        return true;
    }
    AUTO_FD int fd = open_limited(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0);
    /* Where the kernel cannot tell, as on NFS, the file counts as open until the run ends. */
    if (!has_ended && (fd < 0 || handle_has_writers(fd) != 0 || state_read(fd, "", ret_state) < 0)) {
        return false;
    }
    ret_state->digest = digest_read(fd, name, ret_state->size);
    return true;
}

static void record_result(struct pending *pending, struct run_log *log, const struct pending_file *file,
                          const struct file_state *state) {
    struct record_head head = {.kind = RECORD_RESULT, .subject = file->record, .state = *state};
    /* Databases and editors open for writing what they only read. */
    if ((file->flags & PENDING_COPIED) && state->changed == file->before.changed &&
        state_is_same(state, &file->before) && state->changed + JOURNAL_TICK_NS < file->copied) {
        keep_drop_copy(log, &file->before);
        head.flags = RECORD_UNTOUCHED;
    } else if ((file->flags & PENDING_CONTENT) &&
               (state->size > PENDING_SMALL_BYTES || !log->has_successor)) {
        hash_set_add(&pending->left_versions, state_version(state));
    }
    run_log_add(log, head, NULL, NULL);
}

void pending_choose(const struct pending *pending, int64_t due, struct pending_batch *ret_batch) {
    *ret_batch = (struct pending_batch){0};
    for (const struct pending_file *file = TAILQ_FIRST(&pending->by_age);
         file && file->touched < due && ret_batch->count < PENDING_BATCH; file = TAILQ_NEXT(file, queue)) {
        struct pending_file *copy = &ret_batch->looks[ret_batch->count++].file;
        *copy = *file;
        copy->real = arena_strdup(&ret_batch->arena, file->real);
    }
}

void pending_examine(struct pending_batch *batch, bool has_ended) {
    for (struct pending_look *look = batch->looks; look < batch->looks + batch->count; look++) {
        look->is_final =
            (has_ended || look->file.users == 0) && find_result(&look->file, has_ended, &look->result);
    }
}

void pending_settle(struct pending *pending, struct run_log *log, struct pending_batch *batch) {
    for (const struct pending_look *look = batch->looks; look < batch->looks + batch->count; look++) {
        struct pending_file *file = pending_find(pending, look->file.real);
        if (!file || file->touched != look->file.touched) {
            continue;
        }
        if (look->is_final) {
            record_result(pending, log, file, &look->result);
            take_out(pending, file);
            release(file);
        } else {
            TAILQ_REMOVE(&pending->by_age, file, queue);
            enqueue(pending, file);
        }
    }
    arena_free(&batch->arena);
}
