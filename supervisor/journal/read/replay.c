#include "supervisor/journal/read/replay.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "supervisor/journal/read/records.h"

/* A run whose records are being read. */
struct source {
    struct records records;
    enum run_role role;
    struct file_node **subjects; /* by record number */
    size_t capacity;
};

struct replay {
    struct history *history;
    struct table linked; /* the inodes that have several names, by their ids */
    const struct source *source;
    const struct record_head *head;
};

/* What a record shows to be in a slot. */
static struct file_node *occupant(struct history *history, struct slot *slot, mode_t type) {
    struct file_node *node = slot->current;
    if (node && node->now->after.mode && S_ISDIR(node->now->after.mode) != S_ISDIR(type)) {
        node->is_disturbed = true;
        node_move(node, NULL);
    }
    if (!slot->current) {
        bool is_original = slot->is_unknown;
        node = history_new_node(history, slot);
        node->home = is_original ? slot : NULL;
        slot->original = is_original ? node : slot->original;
        node->is_disturbed = !is_original;
        node->old->before.mode = type & S_IFMT;
    }
    node->now->after.mode = node->now->after.mode ? node->now->after.mode : type & S_IFMT;
    return node;
}

static struct slot *slot_at(struct history *history, char *real) {
    struct file_node *folder = history->root;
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

/* `node` is NULL for a file without a name, whose result never comes. */
static void await_result(const struct replay *replay, struct inode *inode, struct file_node *node) {
    const struct stored_run *run = replay->source->records.run;
    int64_t end = run->is_live ? INT64_MAX : run->progress.until;
    inode->deadline = inode->has_result || end > inode->deadline ? end : inode->deadline;
    inode->awaited = inode->toucher == run ? inode->awaited : 0;
    inode->awaited += !node || node->awaited != run;
    inode->has_result = false;
    inode->toucher = run;
    if (node) {
        node->awaited = run;
    }
}

static bool is_wanted(const struct replay *replay) {
    return replay->source->role == ROLE_ASKED || replay->source->role == ROLE_FOLLOW_UP;
}

static const struct stored_run *if_asked(const struct replay *replay, const struct stored_run *otherwise) {
    return replay->source->role == ROLE_ASKED ? replay->source->records.run : otherwise;
}

static void mark_changed(const struct replay *replay, struct file_node *node) {
    node->is_wanted |= is_wanted(replay);
    node->run = if_asked(replay, node->run);
}

/* Gives a node the inode that the record names, if that has other names. Returns the node's inode. */
static struct inode *identify(struct replay *replay, struct file_node *node) {
    const struct file_state *state = &replay->head->state;
    struct inode *inode = node->now;
    /* The supervisor puts a copy in the place of some linked files before it lets them be written. */
    if (inode->is_shared && inode->after.id != state->id) {
        node->old = node->now =
            memcpy(arena_alloc(&replay->history->arena, sizeof *inode), inode, sizeof *inode);
        node->now->is_shared = false;
        node->now->names = NULL;
    }
    bool is_linked =
        state->links > 1 || replay->head->kind == RECORD_NOTE || replay->head->kind == RECORD_LINK;
    if (node->now->is_shared || !state->mode || S_ISDIR(state->mode) ||
        (!is_linked && replay->linked.count == 0)) {
        return node->now;
    }
    char key[24];
    snprintf(key, sizeof key, "%" PRIx64, state->id);
    struct table_entry *entry = is_linked ? table_put(&replay->linked, &replay->history->arena, key)
                                          : table_find(&replay->linked, key);
    if (entry && entry->value == node->now) {
        node->now->is_shared = state->links > 1;
    } else if (entry && (!entry->value || node->now->is_known)) {
        entry->value = node->now;
        node->now->names = node->now->names ? node->now->names : node;
        node->now->is_shared = state->links > 1 || replay->head->kind == RECORD_LINK;
    } else if (entry) {
        node->old = node->now = entry->value;
        node->now->is_shared = true;
        node->next_name = node->now->names;
        node->now->names = node;
    }
    return node->now;
}

/* Takes in the state that a record has found. */
static void observe(struct replay *replay, struct file_node *node) {
    const struct file_state *state = &replay->head->state;
    struct inode *inode = identify(replay, node);
    if (!inode->is_known) {
        inode->before = *state;
        inode->is_known = true;
    } else if (!inode_is_as_left(inode, state)) {
        inode_take_foreign_change(inode, state);
        inode->is_adopted = false;
    }
    inode->has_foreign_time |= inode->has_result && !state_has_same_time(&inode->after, state);
    inode->after = *state;
    await_result(replay, inode, node);
}

/* Until a file has been written, any copy of it has the old content. */
static void take_content(const struct replay *replay, struct inode *inode) {
    const struct record_head *head = replay->head;
    const struct records *records = &replay->source->records;
    if (!inode->attributes && (head->flags & RECORD_HAS_ATTRIBUTES)) {
        inode->attributes = arena_strdup(&replay->history->arena, text_string(&records->other));
    }
    inode->has_new_attributes |= (head->flags & RECORD_SETS_ATTRIBUTES) && inode->attributes;
    if (!(head->flags & RECORD_CONTENT)) {
        return;
    }
    if (!inode->was_written && !inode->copier && (head->flags & RECORD_COPIED)) {
        inode->copier = records->run;
        inode->version = state_version(&head->state);
    }
    if (!inode->linker && (head->flags & RECORD_LINKED) && head->state.id == inode->before.id) {
        inode->linker = records->run;
    }
    if (!inode->link_text && S_ISLNK(head->state.mode)) {
        inode->link_text = arena_strdup(&replay->history->arena, text_string(&records->other));
    }
    inode->has_lost_content = true;
    if (S_ISREG(head->state.mode) && (head->flags & RECORD_WRITES)) {
        inode->was_written = true;
        inode->digest = 0;
    }
}

static void change(const struct replay *replay, struct inode *inode) {
    take_content(replay, inode);
    inode->has_new_times |= (replay->head->flags & RECORD_TIMES) != 0;
    inode->is_wanted |= is_wanted(replay);
    inode->changer = if_asked(replay, inode->changer);
}

/* The newest nodes come first, and a program writes a removed file soon after it has removed it. */
static void change_nameless(const struct replay *replay) {
    const struct file_node *node = replay->history->nodes;
    while (node && node->now->after.id != replay->head->state.id) {
        node = node->next;
    }
    if (node) {
        change(replay, node->now);
        await_result(replay, node->now, NULL);
    }
}

static void take_result(struct replay *replay, struct file_node *node) {
    const struct record_head *head = replay->head;
    const struct stored_run *run = replay->source->records.run;
    if (!node->place) {
        return;
    }
    struct inode *inode = head->state.mode ? identify(replay, node) : node->now;
    if (node->awaited == run) {
        inode->awaited -= inode->toucher == run && inode->awaited > 0;
        node->awaited = NULL;
    }
    /* Another run that has named the file since will have a result of its own, as will another name. */
    if (head->state.mode && (inode->toucher == run || inode->has_result)) {
        if (head->state.digest || head->state.size != inode->after.size) {
            inode->digest = head->state.digest;
        }
        inode->after = head->state;
        inode->has_result |= inode->awaited == 0;
    } else if (inode->toucher == run && !inode->has_result) {
        node->is_disturbed |= head->state.id != 0;
        inode->deadline = head->time;
    }
    if ((head->flags & RECORD_UNTOUCHED) && inode->copier == run &&
        inode->version == state_version(&head->state)) {
        inode->copier = NULL;
        inode->has_lost_content = inode->was_written = false;
    }
}

/* A file that is linked or moved in has a state already. */
static struct file_node *add(struct replay *replay, struct slot *slot) {
    struct file_node *node = history_new_node(replay->history, vacated(slot));
    if (replay->head->state.mode) {
        observe(replay, node);
    } else {
        await_result(replay, node->now, node);
    }
    node->now->is_new |= !node->now->is_shared;
    node->now->is_known = true;
    mark_changed(replay, node);
    return node;
}

static bool is_inside(const struct slot *slot, const struct file_node *folder) {
    while (slot && slot->folder && slot->folder != folder) {
        slot = slot->folder->place;
    }
    return slot && slot->folder;
}

static void move(struct replay *replay, struct file_node *node, struct slot *to) {
    struct slot *from = node->place;
    /* Two runs' records may be in another order than their changes were. */
    if (!from || from == to || is_inside(to, node) || (to->current && is_inside(from, to->current))) {
        return;
    }
    struct file_node *other = replay->head->kind == RECORD_EXCHANGE ? to->current : NULL;
    node_move(node, other ? to : vacated(to));
    mark_changed(replay, node);
    if (other) {
        node_move(other, from);
        mark_changed(replay, other);
    }
}

/* Returns the node that the record is about. */
static struct file_node *apply(struct replay *replay, struct records *records) {
    enum record_kind kind = replay->head->kind;
    struct slot *slot = slot_at(replay->history, records->real.data);
    if (kind == RECORD_ADD || kind == RECORD_LINK) {
        return slot->folder ? add(replay, slot) : NULL;
    }
    struct file_node *node = occupant(replay->history, slot, replay->head->state.mode);
    observe(replay, node);
    if (kind == RECORD_CHANGE) {
        change(replay, node->now);
        mark_changed(replay, node);
    } else if (kind == RECORD_REMOVE && slot->folder) {
        take_content(replay, node->now);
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
    struct file_node *node = kind == RECORD_NOTE || kind == RECORD_RESULT
                                 ? NULL
                                 : history_find(replay->history, records->real.data);
    if (node && !node->now->has_result && !node_is_folder(node) &&
        replay->head->time <= node->now->deadline) {
        node->is_disturbed = true;
    }
}

static void take(struct replay *replay, struct source *source) {
    struct records *records = &source->records;
    const struct record_head *head = &records->head;
    replay->source = source;
    replay->head = head;
    struct file_node *node = NULL;
    if (head->outcome == OUTCOME_FAILED || head->time < replay->history->selection->since) {
        node = NULL;
    } else if (source->role == ROLE_BYSTANDER) {
        note_bystander(replay, records);
    } else if (head->kind == RECORD_NAMELESS) {
        change_nameless(replay);
    } else if (head->kind != RECORD_RESULT) {
        node = apply(replay, records);
        replay->history->started =
            head->time < replay->history->started ? head->time : replay->history->started;
    } else if (head->subject < records->number && source->subjects[head->subject]) {
        take_result(replay, source->subjects[head->subject]);
    }
    if (records->number >= source->capacity) {
        source->capacity = 2 * (records->number + 1);
        source->subjects = must_realloc(source->subjects, source->capacity * sizeof(struct file_node *));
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
