/*
 * The part of the file tree that some runs touched, as it was before them and as they left it. A node is a
 * file or a folder, and keeps its identity when it is renamed. A slot is a name in a folder.
 */
#pragma once

#include "policy/base/table.h"
#include "supervisor/journal/read/selection.h"

struct slot {
    struct file_node *folder;
    const char *name;
    struct file_node *original; /* what had the name before, or NULL */
    struct file_node *current;
    bool is_unknown; /* no record has told yet whether there was anything */
};

/* What all the names of one file have in common. */
struct inode {
    struct file_state before;
    struct file_state after;          /* the last that is known */
    int64_t deadline;                 /* without a result: changes up to this time are the run's own */
    const struct stored_run *toucher; /* the last run that named it */
    const struct stored_run *changer; /* the last asked one that changed it in place */

    struct file_node *names; /* if it is shared: a list of its nodes */
    unsigned awaited;        /* how many of them `toucher` still owes a result */

    /* Its old content. */
    const struct stored_run *copier;
    uint64_t version; /* of the copy */
    const struct stored_run *linker;
    const char *link_text;
    const char *attributes; /* its extended ones, or NULL if no record has them */

    uint32_t digest;    /* of its content as the runs left it, or 0 */
    bool is_known : 1;  /* `before` is; otherwise it is only a folder on the way to others */
    bool is_new : 1;    /* one of the runs made it */
    bool is_shared : 1; /* it has had several names */
    bool has_result : 1;
    bool is_wanted : 1;        /* it was changed in place, by a run whose changes are to be taken back */
    bool is_disturbed : 1;     /* somebody else has changed it since */
    bool is_adopted : 1;       /* the same, but the runs had not, so that is now its `before` */
    bool has_foreign_time : 1; /* of a folder: somebody else has changed its entries */
    bool has_lost_content : 1; /* it was removed or written */
    bool was_written : 1;      /* or may have been, so that only a copy has the old content */
    bool has_new_times : 1;
    bool has_new_attributes : 1; /* or may have */
};

struct file_node {
    struct slot *home;  /* where it was; NULL if it was added */
    struct slot *place; /* where it is; NULL if it was removed */
    struct table slots;
    struct file_node *next; /* of all in the history */
    /* These differ if a file was removed and another one has taken its name. */
    struct inode *old;
    struct inode *now;
    struct file_node *next_name;      /* in the list of `old` */
    struct file_node *heir;           /* the one that it has been merged into */
    const struct stored_run *awaited; /* the run that owes it a result */
    const struct stored_run *run;     /* the last asked one that changed it */

    bool is_wanted : 1;    /* its change is among those to show or take back */
    bool is_disturbed : 1; /* somebody else has removed, made or changed it since */
    bool is_modified : 1;  /* set by the survey: it is not as it was */

    /* For undo. */
    bool acts : 1;
    bool is_created : 1;
    bool is_opened_up : 1;    /* a folder that has a mode that lets undo in, for the time being */
    bool has_new_entries : 1; /* a folder in which undo has changed names */
    unsigned char obstacle;
    int error;
};

struct history {
    struct arena arena;
    const struct selection *selection;
    struct file_node *root;
    struct file_node *nodes;
    int64_t started;
    const struct stored_run *damaged; /* the first run that could not be read to its end, or NULL */

    struct open_folder {
        const struct file_node *node;
        int fd;
    } open_folders[2]; /* the last used first */
};

void history_init(struct history *history, const struct selection *selection);
void history_free(struct history *history);

struct slot *history_slot(struct history *history, struct file_node *folder, const char *name);
/* It has an inode of its own, of which nothing is known yet. */
struct file_node *history_new_node(struct history *history, struct slot *slot);
/* What has a real path now, or NULL if the history does not know. */
struct file_node *history_find(const struct history *history, const char *real);
/* Gives a node another place. NULL removes it, and all below it. */
void node_move(struct file_node *node, struct slot *slot);

/* Goes through a folder's slots as they are at the start. */
struct slot_cursor {
    struct table slots;
    size_t position;
};
struct slot *next_slot(struct slot_cursor *cursor);
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared
#define FOR_EACH_SLOT(name, folder)                                                                          \
    struct slot_cursor name##_cursor = {(folder)->slots, 0};                                                 \
    for (struct slot * name; (name = next_slot(&name##_cursor));)
// NOLINTEND(bugprone-macro-parentheses)

enum moment { MOMENT_BEFORE, MOMENT_NOW };
/* The real path of a slot, with the folders above it where they were or are. */
const char *slot_path(struct arena *arena, const struct slot *slot, enum moment moment);
/* A handle that stays the history's, valid until two others have been asked for; or -errno. It is reached
 * without following any symlink. */
int history_open_folder(struct history *history, const struct file_node *folder);
/* For when a folder has been removed or made. */
void history_close_folders(struct history *history);

/* Whether a file that still has a place may have other bytes than before. */
bool node_has_new_content(const struct file_node *node);
/* The same for its extended attributes. */
bool node_has_new_attributes(const struct file_node *node);
/* Another node that has a place now, and is the file that `node` was; or NULL. */
struct file_node *node_other_name(const struct file_node *node);
bool node_is_folder(const struct file_node *node);
/* Whether a file with this state is as the history's runs left it. */
bool inode_is_as_left(const struct inode *inode, const struct file_state *state);
/* Somebody else has brought it into this state. If the runs only moved or opened it, nothing is at odds. */
void inode_take_foreign_change(struct inode *inode, const struct file_state *state);

enum change_kind { NET_NOTHING, NET_ADDED, NET_MODIFIED, NET_REMOVED, NET_MOVED, NET_KINDS };
/* After the survey. */
enum change_kind node_change(const struct file_node *node);
