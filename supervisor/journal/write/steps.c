/* Turns each kind of change into records, and keeps the old versions that they name. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/journal/store/attributes.h"
#include "supervisor/journal/store/digest.h"
#include "supervisor/journal/write/state.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/kernel/tree.h"

/* A record of the step, with what its end has to know. */
struct step_record {
    struct record_head head;
    uint64_t offset;
    uint64_t number;
    const char *real;
    const char *other;
    const char *linked_from;
    bool made_link; /* the step did, and not an earlier one for another name of the file */
    bool made_copy;
    bool may_be_open; /* under another name */
    bool is_tree;
};

static struct step_record *add_record(struct journal_step *step, struct step_record record) {
    struct run_log *log = &step->journal->log;
    record.number = log->count;
    record.offset = run_log_add(log, record.head, record.real, record.other);
    ARENA_PUSH(step->arena, step->records, step->count, record);
    return &step->records[step->count - 1];
}

static struct step_record record_for(enum record_kind kind, const struct journal_file *file) {
    struct step_record record = {.head.kind = (uint8_t)kind, .real = file->real};
    if (file->info) {
        record.head.state = state_of(file->info);
    }
    return record;
}

/* The run's unsettled work on a file, or NULL. */
static struct pending_file *work_on(struct journal_step *step, const char *real, uint64_t id) {
    struct pending_file *file = pending_find(&step->journal->pending, real);
    return file && (!file->id || !id || file->id == id) ? file : NULL;
}

/* Making or removing an entry changes its folder's time. */
static void note_folder(struct journal_step *step, const struct journal_file *entry) {
    struct journal_file folder = {.real = path_parent(step->arena, entry->real), .name = ""};
    struct statx info;
    if (work_on(step, folder.real, 0)) {
        pending_touch(&step->journal->pending, folder.real);
    } else if (strcmp(entry->real, step->journal->places->project) != 0 &&
               handle_stat(entry->folder, "", &info) == 0) {
        folder.info = &info;
        add_record(step, record_for(RECORD_NOTE, &folder));
    }
}

static bool has_kept_content(struct journal_step *step, const struct step_record *record) {
    const struct file_state *state = &record->head.state;
    const struct pending_file *work = work_on(step, record->real, state->id);
    if (work && (work->flags & PENDING_CONTENT)) {
        return true;
    }
    /* What the run itself has written is needed only by `--since` with a run that began later. */
    return hash_set_has(&step->journal->pending.left_versions, state_version(state)) &&
           (state->size > PENDING_SMALL_BYTES || !run_log_has_successor(&step->journal->log));
}

static int try_link(struct journal_step *step, struct step_record *record, const struct journal_file *file) {
    int result = keep_link(&step->journal->log, file);
    record->made_link = result == 0;
    record->head.flags |= result == 0 || result == -EEXIST ? RECORD_LINKED : 0;
    return result == -EEXIST ? 0 : result;
}

static int try_copy(struct journal_step *step, struct step_record *record, const struct journal_file *file) {
    int result = keep_copy(&step->journal->log, step->journal->settings, file);
    record->made_copy = result == 0;
    record->head.flags |= result == 0 || result == -EEXIST ? RECORD_COPIED : 0;
    return result == -EEXIST ? 0 : result;
}

/* What becomes of a file's bytes. */
enum fate { FATE_WRITTEN, FATE_REMOVED, FATE_MOVED_OUTSIDE };

static int keep_content(struct journal_step *step, struct step_record *record,
                        const struct journal_file *file, enum fate fate) {
    /* A link also brings back the file's tie to its other names, and after an undo to earlier records. */
    bool is_tied =
        fate != FATE_WRITTEN && (record->head.state.links > 1 || step->journal->kind != RUN_COMMAND);
    is_tied &= !(step->how & STEP_OWN_FILE) || run_log_has_successor(&step->journal->log);
    if (!S_ISREG(record->head.state.mode) || has_kept_content(step, record)) {
        if (is_tied && !S_ISDIR(record->head.state.mode)) {
            try_link(step, record, file);
        }
        return 0;
    }
    if ((step->how & STEP_REBUILT) && step->journal->is_disk_full) {
        return -ENOSPC;
    }
    /* A file that lives on outside can still be written, so for that one a link is only the second best. */
    bool links_first = fate == FATE_REMOVED || (fate == FATE_MOVED_OUTSIDE && (step->how & STEP_REBUILT));
    if (links_first && try_link(step, record, file) == 0) {
        return 0;
    }
    int result = try_copy(step, record, file);
    record->head.flags |= fate == FATE_MOVED_OUTSIDE && result == 0 ? RECORD_WRITES : 0;
    return fate == FATE_MOVED_OUTSIDE && (is_tied || result < 0) && try_link(step, record, file) == 0
               ? 0
               : result;
}

static const char *link_text(struct arena *arena, const struct journal_file *file) {
    char text[PATH_MAX];
    ssize_t length = readlinkat(file->folder, file->name, text, sizeof text);
    return arena_strndup(arena, text, length < 0 ? 0 : (size_t)length);
}

/* If they are to be set, it is recorded even that there were none. */
static void add_attributes(struct journal_step *step, struct step_record *record,
                           const struct journal_file *file) {
    const bool sets = step->how & STEP_ATTRIBUTES;
    const char *text = attributes_read(step->arena, file->folder, file->name);
    if (text && (text[0] || sets)) {
        record->other = text;
        record->head.flags |= RECORD_HAS_ATTRIBUTES | (sets ? RECORD_SETS_ATTRIBUTES : 0);
    }
}

/* Adds a record that comes with all that is needed to make the file again. */
static int add_with_content(struct journal_step *step, struct step_record record,
                            const struct journal_file *file, enum fate fate) {
    mode_t mode = record.head.state.mode;
    int result = keep_content(step, &record, file, fate);
    record.head.flags |= RECORD_CONTENT | (fate == FATE_WRITTEN ? RECORD_WRITES : 0);
    record.other = S_ISLNK(mode) ? link_text(step->arena, file) : NULL;
    /* A file that is kept by a link has them still. */
    if (S_ISDIR(mode) || (record.head.flags & RECORD_COPIED)) {
        add_attributes(step, &record, file);
    }
    record.head.state.digest = digest_of_index(file->folder, file->name, &record.head.state);
    record.is_tree = fate == FATE_MOVED_OUTSIDE && S_ISDIR(mode);
    add_record(step, record);
    step->loss = step->loss ? step->loss : result;
    return step->how & STEP_MAY_LOSE ? 0 : result;
}

static int begin(struct journal *journal, struct journal_step *step) {
    pthread_mutex_lock(&journal->lock);
    step->journal = journal;
    step->holds_lock = true;
    return journal_prepare(journal);
}

static void unlock(struct journal_step *step) {
    step->holds_lock = false;
    pthread_mutex_unlock(&step->journal->lock);
}

static void drop_links(struct journal_step *step) {
    for (size_t i = 0; i < step->count; i++) {
        const struct step_record *record = &step->records[i];
        if (record->made_link) {
            keep_unlink(&step->journal->log, record->head.state.id, record->head.state.size);
        }
    }
}

/* From now on the file of a record awaits its result. */
static struct pending_file *follow(struct journal_step *step, const struct step_record *record,
                                   const char *real) {
    struct pending_file *file = pending_touch(&step->journal->pending, real);
    bool is_added = record->head.kind == RECORD_ADD || record->head.kind == RECORD_LINK;
    if (is_added || (file->id && file->id != record->head.state.id)) {
        file->flags = 0;
    }
    /* Nothing has to be known of what is done to a new file, unless it has other names. */
    bool is_new = record->head.kind == RECORD_ADD &&
                  (record->head.state.links <= 1 || S_ISDIR(record->head.state.mode));
    file->flags |= record->may_be_open || record->head.kind == RECORD_ADD ? PENDING_OPEN : 0;
    file->record = record->number;
    file->id = step->how & STEP_REPLACES ? 0 : record->head.state.id;
    file->flags |= record->head.kind == RECORD_CHANGE || is_new ? PENDING_CHANGED : 0;
    file->flags |= (record->head.flags & RECORD_TIMES) || is_new ? PENDING_TIMES : 0;
    file->flags |= (record->head.flags & RECORD_SETS_ATTRIBUTES) || is_new ? PENDING_ATTRIBUTES : 0;
    file->flags |= record->head.flags & RECORD_CONTENT ? PENDING_CONTENT | PENDING_OPEN : 0;
    if (record->made_copy) {
        file->flags |= PENDING_COPIED;
        file->before = record->head.state;
        file->copied = journal_now();
    }
    return file;
}

/* Writes the step's records, or gives it up if `result` is a failure. */
static int commit(struct journal_step *step, int result, bool keeps_lock) {
    struct journal *journal = step->journal;
    if (result < 0) {
        run_log_discard(&journal->log);
    } else {
        result = run_log_flush(&journal->log);
    }
    if (result < 0) {
        drop_links(step);
        bool goes_on = step->how & STEP_MAY_LOSE;
        journal->is_lossy |= goes_on;
        if (goes_on && journal->is_open) {
            journal_prepare(journal);
        }
        unlock(step);
        *step = (struct journal_step){.arena = step->arena, .how = step->how, .loss = goes_on ? result : 0};
        return goes_on ? 0 : result;
    }
    for (size_t i = 0; i < step->count; i++) {
        const struct step_record *record = &step->records[i];
        if (record->head.kind == RECORD_NOTE || record->head.kind == RECORD_CHANGE) {
            follow(step, record, record->real);
        }
    }
    if (!keeps_lock) {
        unlock(step);
    }
    return 0;
}

static int add_change(struct journal_step *step, const struct journal_file *file) {
    struct step_record record = record_for(step->how & STEP_IN_PASSING ? RECORD_NOTE : RECORD_CHANGE, file);
    record.head.flags = step->how & STEP_TIMES ? RECORD_TIMES : 0;
    unsigned needed = (step->how & STEP_IN_PASSING ? 0U : PENDING_CHANGED) |
                      (step->how & STEP_TIMES ? PENDING_TIMES : 0U) |
                      (step->how & STEP_ATTRIBUTES ? PENDING_ATTRIBUTES : 0U) |
                      (step->how & STEP_CONTENT ? PENDING_CONTENT : 0U);
    struct pending_file *work = work_on(step, file->real, record.head.state.id);
    if (work && (work->flags & needed) == needed) {
        work->id = step->how & STEP_REPLACES ? 0 : work->id;
        return 0;
    }
    if (step->how & STEP_CONTENT) {
        return add_with_content(step, record, file, FATE_WRITTEN);
    }
    if (step->how & STEP_ATTRIBUTES) {
        add_attributes(step, &record, file);
    }
    add_record(step, record);
    return 0;
}

int journal_change(struct journal *journal, struct journal_step *step, const struct journal_file *file) {
    const bool writes = step->how & STEP_CONTENT;
    if (writes) {
        pthread_mutex_lock(&journal->examining);
    }
    int result = begin(journal, step);
    if (writes) { /* no file is chosen until the lock is let go, and by then this one has a user */
        pthread_mutex_unlock(&journal->examining);
    }
    result = commit(step, result < 0 ? result : add_change(step, file), true);
    if (step->journal) {
        step->in_use = step->how & STEP_OPEN_ENDED ? NULL : file->real;
        pending_touch(&journal->pending, file->real)->users++;
        unlock(step);
    }
    return result;
}

int journal_change_nameless(struct journal *journal, struct journal_step *step,
                            const struct journal_file *file) {
    int result = begin(journal, step);
    struct step_record record = record_for(RECORD_NAMELESS, file);
    record.head.flags = step->how & STEP_TIMES ? RECORD_TIMES : 0;
    if (result == 0 && (step->how & STEP_CONTENT) && hash_set_add(&journal->nameless, record.head.state.id)) {
        step->loss = try_copy(step, &record, file);
    }
    if (result == 0) {
        record.head.flags |= step->how & STEP_CONTENT ? RECORD_CONTENT | RECORD_WRITES : 0;
        add_record(step, record);
    }
    return commit(step, result, false);
}

int journal_add(struct journal *journal, struct journal_step *step, const struct journal_file *entry,
                const struct journal_file *source) {
    int result = begin(journal, step);
    if (result == 0) {
        note_folder(step, entry);
        struct step_record record = record_for(source ? RECORD_LINK : RECORD_ADD, source ? source : entry);
        record.real = entry->real;
        /* What is written through the new name changes the old one too. */
        if (source && source->real) {
            add_record(step, record_for(RECORD_NOTE, source));
        }
        record.linked_from = source ? source->real : NULL;
        record.may_be_open = source && source->real && work_on(step, source->real, 0);
        add_record(step, record);
    }
    return commit(step, result, false);
}

static int add_removal(struct journal_step *step, const struct journal_file *entry, enum fate fate) {
    return add_with_content(step, record_for(RECORD_REMOVE, entry), entry, fate);
}

static bool is_real_name_of(const char *real, const struct statx *file, struct statx *ret_info) {
    AUTO_FD int handle = handle_open(AT_FDCWD, real, O_NOFOLLOW, RESOLVE_NO_SYMLINKS);
    return handle >= 0 && handle_stat(handle, "", ret_info) == 0 && same_file(ret_info, file);
}

/*
 * A file that stays under another name needs no keeping, and a link in the store would leave its count of
 * links too high. Undo links it back from that name. Returns whether there is one.
 */
static bool note_other_name(struct journal_step *step, const struct journal_file *entry, const char *real) {
    const struct pending_file *work = work_on(step, entry->real, state_of(entry->info).id);
    struct statx info;
    const struct journal_file other = {.real = real ? real : work ? work->other_name : NULL, .info = &info};
    if (!other.real || strcmp(other.real, entry->real) == 0 ||
        !is_real_name_of(other.real, entry->info, &info)) {
        return false;
    }
    struct step_record record = record_for(RECORD_NOTE, &other);
    record.real = arena_strdup(step->arena, other.real);
    add_record(step, record);
    return true;
}

int journal_remove(struct journal *journal, struct journal_step *step, const struct journal_file *entry,
                   const char *other_name) {
    int result = begin(journal, step);
    if (result == 0) {
        note_folder(step, entry);
        /* A redo gives the store back the links that the undo has taken from it. */
        if (journal->kind != RUN_REDO && S_ISREG(entry->info->stx_mode) && entry->info->stx_nlink > 1 &&
            note_other_name(step, entry, other_name)) {
            add_record(step, record_for(RECORD_REMOVE, entry));
        } else {
            result = add_removal(step, entry, FATE_REMOVED);
        }
    }
    return commit(step, result, false);
}

/* A folder that crosses the edge of what the journal covers is removed or added file by file. */
struct crossing {
    struct journal_step *step;
    const struct journal_file *top;
    const char *new_name; /* NULL if it leaves */
};

static int visit_crossing(void *context, const char *below, const struct statx *info) {
    const struct crossing *crossing = context;
    struct journal_step *step = crossing->step;
    const struct journal_file *top = crossing->top;
    const struct journal_file file = {
        .real = path_join(step->arena, crossing->new_name ? crossing->new_name : top->real, below),
        .folder = top->folder,
        .name = arena_printf(step->arena, "%s/%s", top->name, below),
        .info = info};
    if (crossing->new_name) {
        add_record(step, record_for(RECORD_ADD, &file));
        return 0;
    }
    return add_with_content(step, record_for(RECORD_CHANGE, &file), &file, FATE_MOVED_OUTSIDE);
}

static int visit_below(struct journal_step *step, const struct journal_file *top, const char *new_name) {
    return S_ISDIR(top->info->stx_mode)
               ? tree_visit(top->folder, top->name, visit_crossing, &(struct crossing){step, top, new_name})
               : 0;
}

static int add_departure(struct journal_step *step, const struct journal_file *entry) {
    int result = visit_below(step, entry, NULL);
    return result < 0 ? result : add_removal(step, entry, FATE_MOVED_OUTSIDE);
}

static int add_arrival(struct journal_step *step, const struct journal_file *entry, const char *new_name) {
    struct step_record record = record_for(RECORD_ADD, entry);
    record.real = new_name;
    add_record(step, record);
    return visit_below(step, entry, new_name);
}

static int add_crossing(struct journal_step *step, const struct journal_file *inside,
                        const struct journal_file *outside, bool arrives) {
    bool exchanges = step->how & STEP_EXCHANGE;
    int result = exchanges || !arrives ? add_departure(step, inside)
                 : inside->info        ? add_removal(step, inside, FATE_REMOVED)
                                       : 0;
    return result == 0 && (arrives || exchanges) ? add_arrival(step, outside, inside->real) : result;
}

static int add_move(struct journal_step *step, const struct journal_file *from,
                    const struct journal_file *to) {
    if (step->how & (STEP_FROM_OUTSIDE | STEP_TO_OUTSIDE)) {
        bool arrives = step->how & STEP_FROM_OUTSIDE;
        note_folder(step, arrives ? to : from);
        return add_crossing(step, arrives ? to : from, arrives ? from : to, arrives);
    }
    note_folder(step, from);
    note_folder(step, to);
    bool exchanges = step->how & STEP_EXCHANGE;
    int result = to->info && !exchanges ? add_removal(step, to, FATE_REMOVED) : 0;
    if (exchanges) {
        add_record(step, record_for(RECORD_NOTE, to));
    }
    struct step_record record = record_for(exchanges ? RECORD_EXCHANGE : RECORD_MOVE, from);
    record.other = to->real;
    record.is_tree = S_ISDIR(from->info->stx_mode) || (exchanges && to->info && S_ISDIR(to->info->stx_mode));
    add_record(step, record);
    return result;
}

int journal_move(struct journal *journal, struct journal_step *step, const struct journal_file *from,
                 const struct journal_file *to) {
    int result = begin(journal, step);
    return commit(step, result < 0 ? result : add_move(step, from, to), true);
}

static void set_other_name(struct pending_file *file, const char *real) {
    if (file && real) {
        free(file->other_name);
        file->other_name = strdup(real);
    }
}

static void apply(struct journal_step *step, struct step_record *record, int created) {
    struct pending *pending = &step->journal->pending;
    const struct pending_file *work = NULL;
    switch ((enum record_kind)record->head.kind) {
    case RECORD_ADD:
        if (created >= 0 && state_read(created, "", &record->head.state) == 0) {
            record->head.flags |= RECORD_CONTENT;
        }
        follow(step, record, record->real);
        break;
    case RECORD_LINK:
        set_other_name(follow(step, record, record->real), record->linked_from);
        set_other_name(record->linked_from ? pending_find(pending, record->linked_from) : NULL, record->real);
        break;
    case RECORD_REMOVE:
        /* Another thread may have made the name again by now. */
        work = pending_find(pending, record->real);
        if (!work || work->record < record->number) {
            pending_forget(pending, record->real, record->is_tree);
        }
        break;
    case RECORD_MOVE:
    case RECORD_EXCHANGE:
        pending_swap(pending, record->real, record->other, record->is_tree);
        follow(step, record, record->other);
        break;
    case RECORD_NOTE:
    case RECORD_CHANGE:
    case RECORD_RESULT:
    case RECORD_NAMELESS:
    case RECORD_KINDS:
        break;
    }
}

void journal_end(struct journal_step *step, bool is_done, int created) {
    struct journal *journal = step->journal;
    if (!journal) {
        return;
    }
    if (!step->holds_lock) {
        pthread_mutex_lock(&journal->lock);
    }
    for (size_t i = 0; i < step->count; i++) {
        struct step_record *record = &step->records[i];
        bool is_about_name = record->head.kind != RECORD_NOTE && record->head.kind != RECORD_CHANGE;
        if (is_done ? record_needs_outcome(record->head.kind) : is_about_name) {
            run_log_set_outcome(&journal->log, record->offset, is_done ? OUTCOME_DONE : OUTCOME_FAILED);
        }
        if (is_done) {
            apply(step, record, created);
        }
    }
    if (!is_done) {
        drop_links(step);
    }
    struct pending_file *file = step->in_use ? pending_find(&journal->pending, step->in_use) : NULL;
    if (file && file->users > 0) {
        file->users--;
    }
    /* It may have been idle since the step began. */
    journal_prepare(journal);
    unlock(step);
    step->journal = NULL;
}
