/* The environment that the command gets. */
#pragma once

#include "policy/base/arena.h"
#include "policy/config/policy.h"
#include "supervisor/monitor/sockets/network.h"

/* A NULL-terminated list of NAME=VALUE. */
struct environment {
    struct arena *arena;
    const char **entries;
    size_t count;
};

struct environment environment_empty(struct arena *arena);
/* Whether commands get a variable of this name. */
bool environment_is_passed_on(const struct policy *policy, const char *name);
/* Copies permwrap's own, without secrets and without what belongs to the session. */
struct environment environment_inherit(struct arena *arena, const struct policy *policy);
/*
 * Finds the run's tokens, and puts stand-ins in their place. If there are any, the plan gets an authority,
 * and clients that have none of the system's get a trust store to read it from.
 */
void environment_hide_tokens(struct environment *environment, struct run_plan *plan);
/* Points TMPDIR and the tools' caches at the project's own. */
void environment_redirect(struct environment *environment, const struct places *places);
/* Names the run's proxy, and puts it in the place of the user's own. */
void environment_offer_proxy(struct environment *environment, struct network *network);
void environment_load_shim(struct environment *environment, const char *shim);
void environment_set(struct environment *environment, const char *name, const char *value);
