#include "supervisor/launch/run_journal.h"

#include "policy/knowledge/agents.h"
#include "supervisor/journal/write/journal.h"

enum { MAX_COMMAND = 4096 };

static struct run_label label_run(void *context, struct arena *arena) {
    const struct run_plan *plan = context;
    /* A known agent's arguments are mostly those that permwrap has added. */
    const bool is_known_agent = plan->source.role == SESSION_AGENT && agent_named(plan->source.agent);
    const char *command = is_known_agent ? plan->source.agent : audit_masked(plan->audit, arena, plan->typed);
    return (struct run_label){.kind = RUN_COMMAND,
                              .id = audit_run(plan->audit),
                              .session = plan->source.session ? plan->source.session : "",
                              .command = arena_strndup(arena, command, text_fit(command, MAX_COMMAND))};
}

struct journal *run_journal_new(struct arena *arena, struct run_plan *plan) {
    const struct undo_settings *settings = &policy_settings(plan->policy)->undo;
    return settings->enabled ? journal_new(arena, plan->places, settings, label_run, plan) : NULL;
}
