/* One run: the gate, then the command under its supervisor. */
#pragma once

#include "supervisor/context/options.h"
#include "supervisor/monitor/authorize/plan.h"

/* For the runs of a session that confines its agent. */
struct run_in_session {
    struct agent_link *agent;          /* set for the agent's own run alone */
    const struct agent_rights *rights; /* or NULL */
    const char *const *environment;    /* for any other run: as in struct handed_program */
    int agent_ports;                   /* the epoll set of a struct live_sockets, which they all share */
    const char *agent_name;
    enum prompter_role role;
    bool is_helper; /* the agent runs it for its own purposes, and not for the model */
    bool reads_login_files;
    bool is_sure_to_write; /* the agent's own text around the command does */
};

struct run_request {
    const char *const *argv; /* what is started, looked up on PATH */
    const char *program;     /* the file to start instead, or NULL */
    const char *text;        /* the shell text that the gate judges, or NULL to judge argv */
    long timeout_ms;         /* kills the command, not counting time spent on prompts; 0 for none */
    bool masks_output;       /* a model reads it */
    bool without_input;      /* an agent's own text around `text` gives it /dev/null to read */
    bool is_from_agent;      /* it came through permwrap-bash */
    /* NULL or NULL-terminated: files or folders that an agent's own wrapper text needs, as baseline. */
    const char *const *agent_reads;
    const char *const *agent_writes;
    const struct run_in_session *confined; /* or NULL */
};

/*
 * Does ahead of time the part of run_command that needs only the working directory. It prints nothing and
 * leaves no descriptor open. After a failure, run_command tries again and says why.
 */
void run_load_policy(const struct options *options);
/* Ends this process as the command ends. Returns an exit status only if the command is not started. */
int run_command(const struct options *options, const struct run_request *request);
