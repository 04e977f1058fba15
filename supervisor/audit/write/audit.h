/* Writes the audit log of one run. Threads may share it. */
#pragma once

#include <sys/types.h>

#include "policy/decide/judge/judge.h"

enum {
    AUDIT_VERSION = 1,
    /* A record keeps this much of its value, of its argv and of its paths, and `cut` tells what is missing.
     */
    AUDIT_MAX_TEXT = 64 * 1024,
    AUDIT_MAX_FIELD = 4096, /* the same for every other string */
};

struct audit;

enum audit_event {
    EVENT_RUN,
    EVENT_COMMAND,
    EVENT_EXEC,
    EVENT_FILE,
    EVENT_NETWORK,
    EVENT_PROMPT,
    EVENT_EXIT,
    EVENT_SECRET,
    EVENT_UNKNOWN, /* only read, from a log that a later version wrote */
};

enum audit_event audit_event_from_name(const char *name);

/* The event under which a decision is logged, if it is not that of an exec. */
enum audit_event audit_event_of(const struct decision *decision);

/* What a run is to its agent session. */
enum session_role {
    SESSION_COMMAND, /* the model's */
    SESSION_TOOL,    /* a call of one of the agent's other tools */
    SESSION_HELPER,  /* a program that the agent starts for its own purposes */
    SESSION_AGENT,   /* the confined agent itself */
};

/* SESSION_COMMAND for NULL or an unknown name. */
enum session_role audit_role_from_name(const char *name);

struct run_source {
    const char *session; /* NULL outside an agent's session. The log has a hash of it. */
    const char *agent;   /* NULL if it is not known */
    enum session_role role;
};

/* Zero and NULL fields are left out of the record. Secrets are masked on the way. */
struct audit_record {
    enum audit_event event;
    pid_t pid;
    pid_t ppid;
    const char *cwd;
    const char *const *argv;
    const char *value; /* the typed text, or the file that an exec runs; else the decision's value */
    /* The rule that decided. For an ask, `answer` tells what became of it. */
    const struct decision *decision;
    const char *answer;
    const char *reason;
    int status;           /* exit only */
    bool is_probe;        /* a refusal that programs usually do without */
    bool has_unseen_text; /* exec only: if it starts `sh -c`, no record lists that text's commands yet */
};

enum { RUN_ID_DIGITS = 12 };

struct run_id {
    char text[RUN_ID_DIGITS + 1];
};

/* A random name for a run, or for an undo. */
int run_id_make(struct run_id *ret_id, struct error *error);

/* Opens the policy's log and names the run. It keeps descriptors open, above 2 and close-on-exec. */
int audit_open(const struct policy *policy, struct audit **ret_audit, struct error *error);
/* The same without a policy. The strings must outlive the log; `syslog_socket` is NULL for no copy. */
int audit_open_at(const struct places *places, const struct settings *settings, const char *syslog_socket,
                  struct audit **ret_audit, struct error *error);
/* Call it before the first record. The strings must outlive the log. */
void audit_set_source(struct audit *audit, const struct run_source *source);
/* Writes one whole line before it returns. Returns 0 or -errno, and tells the user of the first loss. */
int audit_write(struct audit *audit, const struct audit_record *record);
/* The same for an exec, followed by the commands of any unseen text. */
int audit_exec(struct audit *audit, const struct audit_record *record);
/* Records the commands and paths of a script that `pid` was given; 0 stands for the typed text. */
int audit_script(struct audit *audit, pid_t pid, const struct shell_script *script);
/* The run's name in the log. */
const char *audit_run(const struct audit *audit);
/* A command's text with its secrets masked, as the log would have it. */
const char *audit_masked(struct audit *audit, struct arena *arena, const char *text);
void audit_close(struct audit *audit);
