#include "supervisor/prompt/agent_session.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "policy/knowledge/agents.h"
#include "supervisor/kernel/process.h"
#include "supervisor/prompt/channel.h"

/* The nearest ancestor that is no shell, or 0. */
static pid_t find_agent(struct process_stat *ret_info) {
    for (pid_t pid = getppid(); pid > 1 && process_stat(pid, ret_info) == 0; pid = ret_info->parent) {
        if (!word_in(ret_info->name, "bash sh dash zsh")) {
            return pid;
        }
    }
    return 0;
}

/* An agent that is a script has its interpreter's name. The hooks of a confined one are started by permwrap.
 */
static const char *name_agent(struct arena *arena, const char *process) {
    for (size_t i = 0; i < AGENT_COUNT && !agent_named(process); i++) {
        if (AGENTS[i].command_variable && getenv(AGENTS[i].command_variable)) {
            return AGENTS[i].name;
        }
    }
    return starts_with(process, "permwrap") ? NULL : arena_strdup(arena, process);
}

struct run_source agent_session_find(struct arena *arena, bool is_agents_child) {
    const char *socket = getenv(SESSION_VARIABLE);
    struct run_source source = {.session = socket && socket[0] ? arena_strdup(arena, socket) : NULL};
    struct process_stat info;
    const pid_t agent = is_agents_child ? find_agent(&info) : 0;
    if (agent) {
        source.agent = name_agent(arena, info.name);
    }
    if (agent && !source.session) {
        source.session = arena_printf(arena, "process %d-%" PRIu64, agent, info.started);
    }
    return source;
}
