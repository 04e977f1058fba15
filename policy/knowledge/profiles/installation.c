#include "policy/knowledge/profiles/installation.h"

#include <string.h>

#include "policy/base/environment.h"
#include "policy/base/text.h"
#include "policy/rules/wildcard.h"

static const char PACKAGES[] = "/node_modules/";
static const char INTERPRETERS[] = "node nodejs bun";
/* Any other option could load code. */
static const char INTERPRETER_OPTIONS[] = "--max-old-space-size=* --no-warnings* --no-deprecation";
/* It makes a program that was built with Bun act as Bun, and run whatever it is told to. */
static const char ACT_AS_BUN[] = "BUN_BE_BUN";

struct installation installation_of(struct arena *arena, const struct places *places,
                                    const struct profile *profile, const char *program) {
    const char *real = path_resolve(arena, program);
    const char *packages = strstr(real, PACKAGES);
    const char *root =
        packages ? arena_strndup(arena, real, (size_t)(packages - real) + strlen(PACKAGES) - 1) : real;
    return (struct installation){places, profile, real, root};
}

static bool is_agents_program(const struct installation *installation, const char *real) {
    if (same_text(real, installation->program)) {
        return true;
    }
    /* Behind a version manager's shim, the packages may be anywhere that commands cannot write. */
    return wildcard_in(real, installation->profile->packages) &&
           (path_below(real, installation->root) || !places_are_open_at(installation->places, real));
}

/* A `node` that a command has put on PATH must not become the agent. */
static bool may_be_planted(const struct installation *installation, const char *real) {
    const struct places *places = installation->places;
    return !path_below(real, installation->root) &&
           (path_below(real, places->project) || path_below(real, places->cache_dir) ||
            path_below(real, places->temp_dir));
}

static const char *script_of(const struct agent_exec *exec) {
    if (!exec->argv[0] || !word_in(path_basename(exec->file), INTERPRETERS)) {
        return NULL;
    }
    const char *const *word = exec->argv + 1;
    while (*word && wildcard_in(*word, INTERPRETER_OPTIONS)) {
        word++;
    }
    return *word && (*word)[0] == '/' ? *word : NULL;
}

bool installation_runs_agent(const struct installation *installation, struct arena *arena,
                             const struct agent_exec *exec) {
    if (!installation->profile) {
        return exec->is_first_process;
    }
    if (may_be_planted(installation, exec->file)) {
        return false;
    }
    if (exec->is_first_process) {
        return true;
    }
    if (environment_get(exec->environment, ACT_AS_BUN) ||
        (exec->argv[0] && word_in(path_basename(exec->argv[0]), EMBEDDED_TOOLS))) {
        return false;
    }
    /* A command could swap a link in the project after this look. */
    const char *script = script_of(exec);
    const char *distrusted =
        path_below(installation->root, installation->places->project) ? NULL : installation->places->project;
    const char *real = script ? path_resolve_from(arena, "/", script, distrusted) : exec->file;
    return real && is_agents_program(installation, real);
}
