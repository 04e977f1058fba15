/* Where a confined agent is installed, and which of the programs that it starts are the agent itself. */
#pragma once

#include "policy/base/places.h"
#include "policy/knowledge/profiles/profiles.h"

struct installation {
    const struct places *places;
    const struct profile *profile; /* NULL for an agent that permwrap does not know */
    const char *program;           /* the real path of what the user started */
    const char *root;              /* the packages around that, or else the same */
};

struct agent_exec {
    const char *file; /* real */
    const char *const *argv;
    const char *const *environment;
    bool is_first_process;
};

struct installation installation_of(struct arena *arena, const struct places *places,
                                    const struct profile *profile, const char *program);
/* Whether an exec in the agent's run starts the agent again, and so may keep its rights. */
bool installation_runs_agent(const struct installation *installation, struct arena *arena,
                             const struct agent_exec *exec);
