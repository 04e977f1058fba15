/*
 * The one place where access to a file is decided: for the monitor, the gate, tool calls, `check` and the
 * Landlock rules alike. Those gather facts, and neither add decisions to the answer nor drop any.
 */
#pragma once

#include "policy/decide/files/facts.h"

/* What goes with the decisions. */
struct file_answer {
    /* An unknown fact that the answer depends on, or 0. If it is set, the ruling denies: find out and ask
     * again. */
    enum file_fact needs;
    unsigned access;                    /* that FACT_TOOLS_NEED_IT refers to */
    const struct baseline_entry *entry; /* that FACT_WORLD_READABLE and FACT_MADE_BY_RUN refer to */
    bool in_baseline;                   /* programs need the file just to run */
    bool quiet;                         /* a routine probe: refuse it rather than prompt */
    bool external;                      /* outside the project and the baseline, so its use is logged */
};

/*
 * Adds the decisions about a file to `ruling`. It makes no syscall, and the same facts give the same answer.
 * `access` is ACCESS_READ or ACCESS_WRITE, or both for a route other than ROUTE_SYSCALL.
 */
struct file_answer decide_file(const struct judge *judge, const struct file_facts *facts, unsigned access,
                               struct ruling *ruling);

/* Whether any process may read a real path because of where it is, whatever kind of file is there. */
bool file_is_plain_baseline_read(const struct judge *judge, const char *real);
