/* One record of the log, as it is read back. */
#pragma once

#include <cjson/cJSON.h>
#include <limits.h>
#include <stdint.h>

#include "supervisor/audit/read/lines.h"

struct log_entry {
    /* Set by entry_peek. */
    struct line line;
    char time[40];
    char run[64];
    char event[24];
    bool names_project;
    char project[PATH_MAX];

    /* Set by entry_load. Strings are NULL when absent, except `value`, which is then empty. */
    cJSON *json;
    const char *value;
    const char *action;
    const char *answer;
};

/* Reads what decides whether a record is wanted, which is far cheaper than parsing. False if it is none. */
bool entry_peek(struct log_entry *entry, const struct line *line);
/* Whether this is the start of a program with nothing to remark on, as most records are. As cheap as a peek.
 */
bool entry_peek_plain_exec(const struct log_entry *entry, long *ret_pid, long *ret_ppid);
/* Parses the rest. False if the line is not a record after all. */
bool entry_load(struct log_entry *entry);
void entry_release(struct log_entry *entry);

bool entry_is(const struct log_entry *entry, const char *event);
bool entry_is_ask(const struct log_entry *entry);
/* A deny, or an ask that was not approved. */
bool entry_is_refusal(const struct log_entry *entry);
/* A path outside the project, whether it was allowed or not. */
bool entry_is_external(const struct log_entry *entry);
/* Milliseconds since 1970, or 0. */
int64_t entry_time_ms(const struct log_entry *entry);
/* Adds the command that a run, command or exec record is about. */
void entry_add_command(struct text *text, const struct log_entry *entry);
