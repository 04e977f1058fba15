/* The programs that agents look up on PATH and start by themselves, before any hook has a say. */
#pragma once

#include "policy/knowledge/guards/guards.h"

/* Guards their names in each folder on PATH that commands can write, such as an active virtualenv's. */
void path_programs_guard(struct guards *guards);
