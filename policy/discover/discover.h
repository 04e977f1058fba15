/* The guards that only reading the project's settings can tell. */
#pragma once

#include "policy/knowledge/guards.h"

/* A finder for guards_defer. */
void discover_guards(struct guards *guards);
