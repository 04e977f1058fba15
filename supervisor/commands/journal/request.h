/* What `changes` and `undo` share: which project, which runs and which paths the user means. */
#pragma once

#include "supervisor/audit/write/audit.h"
#include "supervisor/context/options.h"
#include "supervisor/journal/read/changes.h"

#define JOURNAL_CHOICE_HELP                                                                                  \
    "  RUN            one run, by its id or the start of it (default: the last that changed something)\n"    \
    "  --since RUN    that run and all after it\n"                                                           \
    "  --session      all of the last agent session\n"                                                       \
    "  PATH...        only these files and folders\n"                                                        \
    "  --project DIR  (default: the working directory, or the nearest folder above it with a journal)\n"

struct journal_request {
    struct options options;
    const char *since;
    bool session;
    bool redo;

    struct arena arena;
    struct places places;
    struct policy *policy; /* NULL if it does not load, which must not stand in the way of an undo */
    struct undo_settings settings;
    const char *run;
    struct path_filter filter;
    struct selection selection;
    struct run_id undo_id; /* under which an undo records its own changes */
};

/* Finds the project, and sorts the operands into a run and paths. Returns 0 or -errno. */
int request_prepare(struct journal_request *request, char **operands, struct error *error);
/* Returns 0 or -errno. */
int request_list_runs(struct journal_request *request, struct error *error);
/*
 * Lists the runs and chooses among them. Returns 1, 0 if there is none to choose, or -errno. With 1, a
 * `ret_history` that is not NULL has their changes, as history_load gives them.
 */
int request_select(struct journal_request *request, struct history *ret_history, struct error *error);
/* Tells of damage and of changes that were not recorded. Returns whether the history is whole. */
bool request_report_gaps(const struct history *history);
/* Why request_select, or its history, has nothing. */
const char *request_explain_nothing(struct journal_request *request);
void request_free(struct journal_request *request);
