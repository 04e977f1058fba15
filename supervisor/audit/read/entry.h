/* One record of the log, as it is read back. */
#pragma once

#include <cjson/cJSON.h>
#include <limits.h>
#include <stdint.h>

#include "supervisor/audit/read/lines.h"
#include "supervisor/audit/write/audit.h"

enum logged_action { LOGGED_NO_ACTION, LOGGED_ALLOW, LOGGED_ASK, LOGGED_DENY };

/* What became of an ask. */
enum logged_answer {
    LOGGED_NO_ANSWER,
    LOGGED_APPROVED,
    LOGGED_REFUSED_BY_USER,
    LOGGED_REFUSED_QUIETLY, /* a routine probe, which nobody is asked about */
    LOGGED_UNANSWERED,      /* refused, because the prompt expired, failed or reached nobody */
};

struct log_entry {
    /* Set by entry_peek. */
    struct line line;
    char time[40];
    char run[64];
    enum audit_event event;
    char event_name[24];
    bool names_project;
    char project[PATH_MAX];
    /* Only in records that name their project. */
    char session[24]; /* or empty */
    enum session_role role;

    /* Set by entry_load. Strings are NULL when absent, except `value`, which is then empty. */
    cJSON *json;
    const char *value;
    enum logged_action action;
    enum logged_answer answer;
    const char *answer_text;
};

/*
 * Reads only the fields that decide whether a record is wanted, which is far cheaper than parsing it. False
 * if the line is not a record.
 */
bool entry_peek(struct log_entry *entry, const struct line *line);
/* Whether this records a program's start with no ask, deny or loss, as most records do. It does not parse. */
bool entry_peek_plain_exec(const struct log_entry *entry, long *ret_pid, long *ret_ppid);
/* Parses the rest. False if the line is not a record after all. */
bool entry_load(struct log_entry *entry);
void entry_release(struct log_entry *entry);

/* LOGGED_NO_ACTION for NULL or an unknown name. */
enum logged_action logged_action_from_name(const char *name);
/* A run, command or exec record. */
bool entry_is_about_command(const struct log_entry *entry);
bool entry_is_ask(const struct log_entry *entry);
/* A deny, or an ask that was not approved. */
bool entry_is_refusal(const struct log_entry *entry);
/* A refusal that programs usually do without, and that nobody was asked or told about. */
bool entry_is_probe(const struct log_entry *entry);
/* A path outside the project, whether it was allowed or not. */
bool entry_is_external(const struct log_entry *entry);
/* Milliseconds since 1970, or 0. */
int64_t entry_time_ms(const struct log_entry *entry);
/* Adds the command that a run, command or exec record is about. */
void entry_add_command(struct text *text, const struct log_entry *entry);
