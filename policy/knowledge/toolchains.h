/* The toolchains that a PATH names, as baseline entries. */
#pragma once

#include "policy/knowledge/baseline.h"

void toolchains_add(struct baseline *baseline, struct arena *arena, const char *const *environment);
/* Whether a folder directly below an install prefix belongs to the toolchain. */
bool toolchains_installs(const char *below_prefix);
