/* The guards against writes that cost look-ups to find, and so wait for the first write. */
#pragma once

#include "policy/discover/settings.h"

void discover_guards(struct guards *guards, struct listings *listings);
