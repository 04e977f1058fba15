#include "supervisor/journal/read/records.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/kernel/handle.h"

void records_open(struct records *records, const struct stored_run *run, const char *project) {
    *records =
        (struct records){.run = run, .project = project, .offset = run->first_record, .number = UINT64_MAX};
    struct arena arena = {0};
    records->stream = run->first_record ? fopen(path_join(&arena, run->folder, JOURNAL_FILE), "r+e") : NULL;
    arena_free(&arena);
    records->is_damaged = run->damage || (run->first_record && !records->stream);
    if (records->stream) {
        fseeko(records->stream, (off_t)records->offset, SEEK_SET);
    }
}

void records_close(struct records *records) {
    if (records->stream) {
        fclose(records->stream);
        records->stream = NULL;
    }
    text_free(&records->real);
    text_free(&records->other);
}

static void set_text(struct text *text, const char *base, const char *bytes, size_t length) {
    text_clear(text);
    if (base && (length == 0 || bytes[0] != '/')) {
        text_add(text, base);
        text_add(text, length && base[1] ? "/" : "");
    }
    text_add_bytes(text, bytes, length);
}

/* A run was killed between a record and its outcome. The disk tells, and the answer is stored, since later
 * changes would hide it. */
static void find_outcome(struct records *records, uint64_t offset) {
    const char *name = records->real.data;
    AUTO_FD int far = handle_approach(&name);
    struct file_state now;
    bool is_there =
        state_read(far >= 0 ? far : AT_FDCWD, name, &now) == 0 && now.id == records->head.state.id;
    records->head.outcome = is_there ? OUTCOME_FAILED : OUTCOME_DONE;
    if (!records->run->is_live) {
        (void)!pwrite(fileno(records->stream), &records->head.outcome, 1,
                      (off_t)(offset + offsetof(struct record_head, outcome)));
    }
}

bool records_next(struct records *records) {
    static char bytes[2 * JOURNAL_MAX_PATH];
    struct record_head *head = &records->head;
    if (!records->stream || records->is_damaged) {
        return false;
    }
    bool has_head = fread(head, sizeof *head, 1, records->stream) == 1;
    if (has_head && (head->path_length > JOURNAL_MAX_PATH || head->other_length > JOURNAL_MAX_PATH)) {
        records->is_damaged = true;
        return false;
    }
    size_t length = has_head ? head->path_length + head->other_length : 0;
    if (!has_head || fread(bytes, 1, length, records->stream) != length) {
        /* A kill may cut the last record short, and then its change was not made. */
        records->is_damaged = records->offset < records->run->progress.length;
        return false;
    }
    if (head->checksum != record_checksum(head, bytes, bytes + head->path_length) ||
        head->kind >= RECORD_KINDS || head->outcome > OUTCOME_FAILED) {
        records->is_damaged = true;
        return false;
    }
    bool has_two_paths = head->kind == RECORD_MOVE || head->kind == RECORD_EXCHANGE;
    set_text(&records->real, records->project, bytes, head->path_length);
    set_text(&records->other, has_two_paths ? records->project : NULL, bytes + head->path_length,
             head->other_length);
    if (head->outcome == OUTCOME_BEGUN && record_needs_outcome(head->kind)) {
        find_outcome(records, records->offset);
    }
    records->offset += sizeof *head + length;
    records->number++;
    return true;
}
