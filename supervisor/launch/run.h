/* One run: the gate, then the command under its supervisor. */
#pragma once

#include "supervisor/context/options.h"

struct run_request {
    const char *const *argv; /* what is started, looked up on PATH */
    const char *text;        /* the shell text that the gate judges, or NULL to judge argv */
    long timeout_ms;         /* kills the command, not counting time spent on prompts; 0 for none */
    bool masks_output;       /* a model reads it */
    bool without_input;      /* an agent's own text around `text` gives it /dev/null to read */
    bool is_from_agent;      /* it came through permwrap-bash */
    /* NULL or NULL-terminated: files or folders that an agent's own wrapper text needs, as baseline. */
    const char *const *agent_reads;
    const char *const *agent_writes;
};

/* Ends this process as the command ends. Returns an exit status only if the command is not started. */
int run_command(const struct options *options, const struct run_request *request);
