/* Takes back the changes of a history. */
#pragma once

#include "supervisor/journal/read/changes.h"
#include "supervisor/journal/write/journal.h"

struct undo_request {
    struct path_filter filter;
    bool force;
    /* Is told of each change that has been dealt with. */
    void (*progress)(size_t done, size_t total);
};

struct undo_result {
    struct change_counts done; /* by what the runs had done */
    bool has_history;          /* there were records to go by */
    bool has_lost;             /* something cannot be redone */
};

/* For a history that has been replayed: surveys and plans, without changing anything. */
void undo_rehearse(struct history *history, const struct undo_request *request);
/* The same, and carries the plan out. What is left has an `obstacle`. `journal` records undo's own changes.
 */
struct undo_result undo_perform(struct history *history, const struct undo_request *request,
                                struct journal *journal);
