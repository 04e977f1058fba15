#include "supervisor/journal/read/replay.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "supervisor/journal/read/records.h"

/* A run whose records are being read. */
struct source {
    struct records records;
    enum role role;
    struct node **subjects; /* by record number */
    size_t capacity;
};

struct replay {
    struct history *history;
    struct table linked; /* a node for each file that has several names, by its id */
    const struct source *source;
    const struct record_head *head;
};

/* What a record shows to be in a slot. */
static struct node *occupant(struct history *history, struct slot *slot, mode_t type) {
    struct node *node = slot->current;
    if (node && node->after.mode && S_ISDIR(node->after.mode) != S_ISDIR(type)) {
        node->is_disturbed = true;
        node_move(node, NULL);
    }
    if (!slot->current) {
        bool is_original = slot->is_unknown;
        node = history_new_node(history, slot);
        node->home = is_original ? slot : NULL;
        slot->original = is_original ? node : slot->original;
        node->is_disturbed = !is_original;
        node->before.mode = type & S_IFMT;
    }
    node->after.mode = node->after.mode ? node->after.mode : type & S_IFMT;
    return node;
}

static struct slot *slot_at(struct history *history, char *real) {
    struct node *folder = history->root;
    char *name = real + 1;
    for (char *slash; (slash = strchr(name, '/')); name = slash + 1) {
        *slash = '\0';
        folder = occupant(history, history_slot(history, folder, name), S_IFDIR);
        *slash = '/';
    }
    return name[0] ? history_slot(history, folder, name) : folder->place;
}

/* A slot that a record shows to be empty. */
static struct slot *vacated(struct slot *slot) {
    if (slot->current) {
        slot->current->is_disturbed = true;
        node_move(slot->current, NULL);
    }
    return slot;
}

static void await_result(const struct replay *replay, struct node *node) {
    const struct stored_run *run = replay->source->records.run;
    int64_t end = run->is_live ? INT64_MAX : run->progress.until;
    node->deadline = node->has_result || end > node->deadline ? end : node->deadline;
    node->has_result = false;
    node->toucher = run;
}

static void mark_changed(const struct replay *replay, struct node *node) {
    enum role role = replay->source->role;
    node->is_wanted |= role == ROLE_ASKED || role == ROLE_FOLLOW_UP;
    node->run = role == ROLE_ASKED ? replay->source->records.run : node->run;
}

/* The nodes of one file share its old content. */
static void join_other_names(struct replay *replay, struct node *node) {
    char key[24];
    snprintf(key, sizeof key, "%" PRIx64, replay->head->state.id);
    struct table_entry *entry = table_put(&replay->linked, &replay->history->arena, key);
    struct node *first = entry->value = entry->value ? entry->value : node;
    if (first == node || node->other_name) {
        return;
    }
    node->other_name = first->other_name ? first->other_name : first;
    first->other_name = node;
    if (first->is_known && !node->has_new_content) {
        node->before = first->before;
        node->has_new_content = node->was_written = first->was_written;
        node->copier = first->copier;
        node->version = first->version;
    }
}

static bool is_unchanged(const struct node *node) {
    return node->home && node->has_result && !node->has_new_content &&
           state_is_same(&node->before, &node->after);
}

/* Takes in the state that a record has found. */
static void observe(struct replay *replay, struct node *node) {
    const struct file_state *state = &replay->head->state;
    bool is_as_left = !node->is_known || node_is_as_left(node, state);
    if (!node->is_known || (!is_as_left && is_unchanged(node))) {
        node->before = *state;
        node->is_known = true;
        node->digest = 0;
    } else {
        node->is_disturbed |= !is_as_left;
        node->has_foreign_time |= node->has_result && !state_has_same_time(&node->after, state);
    }
    node->after = *state;
    if (S_ISREG(state->mode) && (state->links > 1 || replay->head->kind == RECORD_NOTE)) {
        join_other_names(replay, node);
    }
    await_result(replay, node);
}

/* Only the first record about a file's content can have the old one. */
static void take_content(const struct replay *replay, struct node *node, bool is_written) {
    const struct record_head *head = replay->head;
    const struct records *records = &replay->source->records;
    if (!(head->flags & RECORD_CONTENT)) {
        return;
    }
    if (!node->has_new_content && (head->flags & RECORD_COPIED)) {
        node->copier = records->run;
        node->version = state_version(&head->state);
    }
    if (!node->linker && (head->flags & RECORD_LINKED) && head->state.id == node->before.id) {
        node->linker = records->run;
    }
    if (!node->link_text && S_ISLNK(head->state.mode)) {
        node->link_text = arena_strdup(&replay->history->arena, text_string(&records->other));
    }
    node->has_new_content = true;
    node->digest = 0;
    node->was_written |= is_written && !(head->flags & RECORD_LINKED);
}

static void change(const struct replay *replay, struct node *changed) {
    struct node *node = changed;
    do {
        take_content(replay, node, true);
        node->has_new_times |= (replay->head->flags & RECORD_TIMES) != 0;
        mark_changed(replay, node);
        await_result(replay, node);
        node = node->other_name;
    } while (node && node != changed);
}

static void take_result(const struct replay *replay, struct node *subject) {
    const struct record_head *head = replay->head;
    const struct stored_run *run = replay->source->records.run;
    struct node *node = subject;
    do {
        /* Another run that has named the file since will have a result of its own. */
        if (node->place && head->state.mode && (node->toucher == run || node->has_result)) {
            node->after = head->state;
            node->digest = head->state.digest ? head->state.digest : node->digest;
            node->has_result = true;
        } else if (node->place && node == subject && node->toucher == run && !node->has_result) {
            node->is_disturbed |= head->state.id != 0;
            node->deadline = head->time;
        }
        if ((head->flags & RECORD_UNTOUCHED) && node->copier &&
            node->version == state_version(&head->state)) {
            node->copier = NULL;
            node->has_new_content = node->was_written = false;
        }
        node = node->other_name;
    } while (node && node != subject);
}

static struct node *add(struct replay *replay, struct slot *slot) {
    struct node *node = history_new_node(replay->history, vacated(slot));
    node->is_known = true;
    node->before = node->after = replay->head->state;
    if (replay->head->kind == RECORD_LINK && S_ISREG(node->after.mode)) {
        join_other_names(replay, node);
    }
    await_result(replay, node);
    mark_changed(replay, node);
    return node;
}

static bool is_inside(const struct slot *slot, const struct node *folder) {
    while (slot && slot->folder && slot->folder != folder) {
        slot = slot->folder->place;
    }
    return slot && slot->folder;
}

static void move(struct replay *replay, struct node *node, struct slot *to) {
    struct slot *from = node->place;
    /* Two runs' records may be in another order than their changes were. */
    if (!from || from == to || is_inside(to, node) || (to->current && is_inside(from, to->current))) {
        return;
    }
    struct node *other = replay->head->kind == RECORD_EXCHANGE ? to->current : NULL;
    node_move(node, other ? to : vacated(to));
    mark_changed(replay, node);
    if (other) {
        node_move(other, from);
        mark_changed(replay, other);
    }
}

/* Returns the node that the record is about. */
static struct node *apply(struct replay *replay, struct records *records) {
    enum record_kind kind = replay->head->kind;
    struct slot *slot = slot_at(replay->history, records->real.data);
    if (kind == RECORD_ADD || kind == RECORD_LINK) {
        return slot->folder ? add(replay, slot) : NULL;
    }
    struct node *node = occupant(replay->history, slot, replay->head->state.mode);
    observe(replay, node);
    if (kind == RECORD_CHANGE) {
        change(replay, node);
    } else if (kind == RECORD_REMOVE && slot->folder) {
        take_content(replay, node, false);
        mark_changed(replay, node);
        node_move(node, NULL);
    } else if (kind == RECORD_MOVE || kind == RECORD_EXCHANGE) {
        move(replay, node, slot_at(replay->history, records->other.data));
    }
    return node;
}

/* If a file's result is still to come, it will have that run's change in it too. */
static void note_bystander(const struct replay *replay, const struct records *records) {
    enum record_kind kind = replay->head->kind;
    struct node *node = kind == RECORD_NOTE || kind == RECORD_RESULT
                            ? NULL
                            : history_find(replay->history, records->real.data);
    if (node && !node->has_result && !node_is_folder(node) && replay->head->time <= node->deadline) {
        node->is_disturbed = true;
    }
}

static void take(struct replay *replay, struct source *source) {
    struct records *records = &source->records;
    const struct record_head *head = &records->head;
    replay->source = source;
    replay->head = head;
    struct node *node = NULL;
    if (head->outcome == OUTCOME_FAILED || head->time < replay->history->selection->since) {
        node = NULL;
    } else if (source->role == ROLE_BYSTANDER) {
        note_bystander(replay, records);
    } else if (head->kind != RECORD_RESULT) {
        node = apply(replay, records);
        replay->history->started =
            head->time < replay->history->started ? head->time : replay->history->started;
    } else if (head->subject < records->number && source->subjects[head->subject]) {
        take_result(replay, source->subjects[head->subject]);
    }
    if (records->number >= source->capacity) {
        source->capacity = 2 * (records->number + 1);
        source->subjects = must_realloc(source->subjects, source->capacity * sizeof(struct node *));
    }
    source->subjects[records->number] = node;
}

/* Reads a run's next record. At its end, frees the source and returns false. */
static bool advance(struct history *history, struct source *source) {
    if (records_next(&source->records)) {
        return true;
    }
    if (source->records.is_damaged && source->role != ROLE_BYSTANDER && !history->damaged) {
        history->damaged = source->records.run;
    }
    records_close(&source->records);
    free(source->subjects);
    return false;
}

void history_replay(struct history *history) {
    const struct selection *selection = history->selection;
    struct replay replay = {.history = history};
    /* Only runs that overlap in time are open at once. */
    struct source *open = must_realloc(NULL, selection->count * sizeof *open);
    size_t count = 0;
    for (size_t next = 0; next < selection->count || count > 0;) {
        struct source *earliest = count ? open : NULL;
        for (size_t i = 1; i < count; i++) {
            earliest = open[i].records.head.time < earliest->records.head.time ? &open[i] : earliest;
        }
        if (next < selection->count &&
            (!earliest || selection->runs[next].started < earliest->records.head.time)) {
            if (selection->roles[next] != ROLE_UNUSED) {
                open[count] = (struct source){.role = selection->roles[next]};
                records_open(&open[count].records, &selection->runs[next], selection->project);
                count += advance(history, &open[count]);
            }
            next++;
        } else if (earliest) {
            take(&replay, earliest);
            if (!advance(history, earliest)) {
                *earliest = open[--count];
            }
        }
    }
    free(open);
}
