#include "supervisor/launch/run_journal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "supervisor/journal/write/journal.h"
#include "supervisor/kernel/process.h"
#include "supervisor/prompt/channel.h"

enum { MAX_COMMAND = 4096 };

struct origin_of_run {
    const struct run_plan *plan;
    pid_t parent; /* if an agent has started the run */
};

/* Without a session of permwrap's, the agent's process stands for it. It may have started a shell first. */
static const char *session_of_agent(struct arena *arena, pid_t pid) {
    struct process_stat info;
    for (; pid > 1 && process_stat(pid, &info) == 0; pid = info.parent) {
        if (!word_in(info.name, "bash sh dash zsh")) {
            return arena_printf(arena, "process %d-%" PRIu64, pid, info.started);
        }
    }
    return "";
}

static struct run_label label_run(void *context, struct arena *arena) {
    const struct origin_of_run *origin = context;
    const struct run_plan *plan = origin->plan;
    const char *session = getenv(SESSION_VARIABLE);
    const char *command = audit_masked(plan->audit, arena, plan->typed);
    return (struct run_label){.kind = RUN_COMMAND,
                              .id = audit_run(plan->audit),
                              .session =
                                  session && session[0] ? session : session_of_agent(arena, origin->parent),
                              .command = arena_strndup(arena, command, text_fit(command, MAX_COMMAND))};
}

struct journal *run_journal_new(struct arena *arena, const struct run_plan *plan, bool agent_child) {
    const struct undo_settings *settings = &policy_settings(plan->policy)->undo;
    struct origin_of_run *origin = arena_alloc(arena, sizeof *origin);
    *origin = (struct origin_of_run){plan, agent_child ? getppid() : 0};
    return settings->enabled ? journal_new(arena, plan->places, settings, label_run, origin) : NULL;
}
