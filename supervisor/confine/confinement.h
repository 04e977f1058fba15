/* What a session knows of the agent that it confines. All of it comes from the user, and none from the agent.
 */
#pragma once

#include "policy/base/path.h"
#include "policy/knowledge/profiles/installation.h"
#include "supervisor/context/options.h"

struct confinement {
    const struct options *options; /* with absolute paths, since runs start anywhere */
    const struct places *places;
    const struct agent *agent; /* NULL for one that permwrap does not know */
    struct installation installation;
    const char *program; /* the agent's, as it was found */
    const char *const *argv;
    const char *const *variables; /* NAME=VALUE, for the agent's launch */
    bool lends_hooks;             /* it gets its hooks as in agents/lent_hooks.h */
    /* The subcommands that a confined agent's hook or plugin starts. */
    int (*hook)(int argc, char **argv);
    int (*serve)(int argc, char **argv);
};

static inline const char *confinement_agent_name(const struct confinement *confinement) {
    return confinement->agent ? confinement->agent->name : path_basename(confinement->argv[0]);
}
