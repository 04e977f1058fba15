/* The guards on what makes git run programs. */
#pragma once

#include "policy/knowledge/guards.h"

/* Runs at start-up. What can wait until the first write belongs in policy/discover. */
void git_guards_add(struct guards *guards);
