#include "supervisor/journal/read/history.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>

#include "policy/base/file.h"
#include "supervisor/journal/store/digest.h"
#include "supervisor/kernel/handle.h"

void history_init(struct history *history, const struct selection *selection) {
    *history = (struct history){
        .selection = selection, .started = INT64_MAX, .open_folders = {{.fd = -1}, {.fd = -1}}};
    state_examine_disk(selection->project);
    struct slot *top = arena_alloc(&history->arena, sizeof *top);
    *top = (struct slot){.name = ""};
    history->root = top->original = history_new_node(history, top);
    history->root->home = top;
    history->root->now->after.mode = history->root->old->before.mode = S_IFDIR;
}

void history_free(struct history *history) {
    history_close_folders(history);
    arena_free(&history->arena);
    *history = (struct history){.open_folders = {{.fd = -1}, {.fd = -1}}};
}

struct slot *history_slot(struct history *history, struct file_node *folder, const char *name) {
    struct table_entry *entry = table_put(&folder->slots, &history->arena, name);
    if (!entry->value) {
        struct slot *slot = entry->value = arena_alloc(&history->arena, sizeof *slot);
        *slot = (struct slot){.folder = folder, .name = entry->key, .is_unknown = folder->home != NULL};
    }
    return entry->value;
}

struct file_node *history_new_node(struct history *history, struct slot *slot) {
    struct file_node *node = arena_alloc(&history->arena, sizeof *node);
    node->old = node->now = arena_alloc(&history->arena, sizeof *node->now);
    node->next = history->nodes;
    history->nodes = node;
    node_move(node, slot);
    return node;
}

struct file_node *history_find(const struct history *history, const char *real) {
    struct arena arena = {0};
    struct file_node *node = history->root;
    for (const char *rest = real + 1, *name; node && (name = next_field(&arena, &rest, '/'));) {
        const struct table_entry *entry = table_find(&node->slots, name);
        node = entry ? ((const struct slot *)entry->value)->current : NULL;
    }
    arena_free(&arena);
    return node;
}

void node_move(struct file_node *node, struct slot *slot) {
    if (node->place && node->place->current == node) {
        node->place->current = NULL;
    }
    if (!slot && node->awaited && node->awaited == node->now->toucher && node->now->awaited > 0) {
        node->now->awaited--;
        node->awaited = NULL;
    }
    node->place = slot;
    if (slot) {
        slot->current = node;
        slot->is_unknown = false;
        return;
    }
    FOR_EACH_SLOT (inner, node) {
        if (inner->current) {
            /* A run that removes a folder has just named what it held. */
            inner->current->is_disturbed |= inner->current->now->has_result;
            node_move(inner->current, NULL);
        }
    }
}

struct slot *next_slot(struct slot_cursor *cursor) {
    while (cursor->position < cursor->slots.capacity) {
        const struct table_entry *entry = &cursor->slots.slots[cursor->position++];
        if (entry->key) {
            return entry->value;
        }
    }
    return NULL;
}

static const struct slot *slot_above(const struct slot *slot, enum moment moment) {
    const struct file_node *folder = slot->folder;
    return (moment == MOMENT_NOW && folder->place) || !folder->home ? folder->place : folder->home;
}

const char *slot_path(struct arena *arena, const struct slot *slot, enum moment moment) {
    size_t length = 0;
    for (const struct slot *at = slot; at && at->folder; at = slot_above(at, moment)) {
        length += strlen(at->name) + 1;
    }
    char *end = (char *)arena_alloc(arena, length + 1) + length;
    for (const struct slot *at = slot; at && at->folder; at = slot_above(at, moment)) {
        end -= strlen(at->name);
        memcpy(end, at->name, strlen(at->name));
        *--end = '/';
    }
    return length ? end : "/";
}

static int open_folder(const struct file_node *folder) {
    struct arena arena = {0};
    const char *path = slot_path(&arena, folder->place, MOMENT_NOW);
    AUTO_FD int far = handle_approach(&path);
    int fd = handle_open(far >= 0 ? far : AT_FDCWD, path, O_DIRECTORY, RESOLVE_NO_SYMLINKS);
    arena_free(&arena);
    return fd;
}

int history_open_folder(struct history *history, const struct file_node *folder) {
    struct open_folder *open = history->open_folders;
    if (!folder->place) {
        return -ENOENT;
    }
    if (open[0].node != folder || open[0].fd < 0) {
        struct open_folder wanted = open[1];
        if (wanted.node != folder || wanted.fd < 0) {
            close_fd(&wanted.fd);
            wanted = (struct open_folder){folder, open_folder(folder)};
        }
        open[1] = open[0];
        open[0] = wanted;
    }
    return open[0].fd;
}

void history_close_folders(struct history *history) {
    for (size_t i = 0; i < COUNT(history->open_folders); i++) {
        close_fd(&history->open_folders[i].fd);
    }
}

bool node_has_new_content(const struct file_node *node) {
    const struct inode *old = node->old;
    /* An id can have passed to a new file, unless a link has kept the old one alive. */
    return old->was_written ||
           (node->now != old && !(node->now->after.id == old->before.id && (old->linker || old->is_shared)));
}

bool node_has_new_attributes(const struct file_node *node) {
    return node->old->has_new_attributes || (node->old != node->now && node->old->attributes);
}

struct file_node *node_other_name(const struct file_node *node) {
    const struct inode *old = node->old;
    for (struct file_node *name = old->names; name; name = name->next_name) {
        /* The survey may have handed its place to the node that had the name before. */
        struct file_node *other = name->place ? name : name->heir;
        if (other && other != node && other->place && other->now == old && old->after.id == old->before.id) {
            return other;
        }
    }
    return NULL;
}

bool node_is_folder(const struct file_node *node) {
    return S_ISDIR(node->place || !node->home ? node->now->after.mode : node->old->before.mode);
}

/*
 * Without a result, the times decide. The inode's time is proof, but moving the file or `chown -R` changes
 * that too. Then the modification time has to be one that the run can have left.
 */
bool inode_is_as_left(const struct inode *inode, const struct file_state *state) {
    if (digest_stages_the_same(inode->digest, state->digest)) {
        return true;
    }
    if (inode->has_result || S_ISDIR(state->mode) || state->changed <= inode->deadline) {
        return !inode->has_result || state_is_same(&inode->after, state);
    }
    return state_has_same_content(&inode->after, state) ||
           (!state_is_newer(state, inode->deadline) &&
            (inode->is_new || inode->has_new_times ||
             state_is_newer(state, inode->toucher->started - JOURNAL_TICK_NS)));
}

void inode_take_foreign_change(struct inode *inode, const struct file_state *state) {
    if (!inode->is_new && inode->has_result && !inode->has_lost_content &&
        state_is_same(&inode->before, &inode->after)) {
        inode->before = *state;
        inode->is_adopted = true;
        inode->digest = 0;
    } else {
        inode->is_disturbed = true;
    }
}

enum change_kind node_change(const struct file_node *node) {
    if (!node->is_wanted || node->home == node->place) {
        return node->is_wanted && node->home && node->is_modified ? NET_MODIFIED : NET_NOTHING;
    }
    return !node->home ? NET_ADDED : node->place ? NET_MOVED : NET_REMOVED;
}
