#include "supervisor/confine/agent_run.h"

#include <stdlib.h>

#include "policy/knowledge/profiles/rights.h"
#include "supervisor/agents/lent_hooks.h"
#include "supervisor/launch/run.h"

static const char *edit_hooks(const struct agent_link *link, struct arena *arena, const char *text,
                              bool adds) {
    return lent_hooks_edit(link->hooks, arena, text, adds);
}

int agent_run(const struct confinement *confinement, int starter, int agent_ports) {
    static struct arena arena; /* the run uses it for as long as it lasts */
    const struct places *places = confinement->places;
    const struct installation *installation = &confinement->installation;
    for (const char *const *entry = confinement->variables; *entry; entry++) {
        putenv(arena_strdup(&arena, *entry));
    }
    struct agent_rights rights = installation->profile
                                     ? rights_of_agent(&arena, places, installation->profile)
                                     : (struct agent_rights){.places = places};
    const char *node =
        installation->profile ? DISK_LOOKUPS.find_program(&arena, "node", places->project) : NULL;
    const char *const reads[] = {installation->root, places->link_dir, node, NULL};
    rights.loads_from = installation->profile ? reads : NULL;
    const char *const writes[] = {installation->profile ? rights_temp_folder(&arena, places) : NULL, NULL};
    struct agent_link link = {.installation = installation,
                              .session = starter,
                              .temp_dir = writes[0] ? writes[0] : places->temp_dir};
    struct plan plan;
    if (confinement->lends_hooks) {
        plan = lent_hooks_plan(&arena, places, confinement->agent);
        link.hooked_settings = path_resolve(&arena, plan.settings);
        link.edit_hooks = edit_hooks;
        link.hooks = &plan;
    }
    const struct run_in_session confined = {.agent = &link,
                                            .agent_name = confinement_agent_name(confinement),
                                            .rights = &rights,
                                            .agent_ports = agent_ports,
                                            .role = PROMPTER_FOR_AGENT};
    return run_command(confinement->options, &(struct run_request){.argv = confinement->argv,
                                                                   .program = confinement->program,
                                                                   .agent_reads = reads,
                                                                   .agent_writes = writes,
                                                                   .confined = &confined});
}
