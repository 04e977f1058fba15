/*
 * The ports at which a run with tokens has listened. A token for a server on loopback must not go to one that
 * a command has started in its place. Runs tell each other by locks on a file, which end with their
 * supervisor.
 */
#pragma once

#include "policy/base/places.h"

/* Returns 0 or -errno. */
int served_ports_add(struct arena *arena, const struct places *places, unsigned port);
/* True also if that cannot be found out. */
bool served_ports_have(struct arena *arena, const struct places *places, unsigned port);
