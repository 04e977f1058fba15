/* The toolchains that a PATH names, as baseline entries. */
#pragma once

#include "policy/confine/baseline.h"

void toolchains_add(struct baseline *baseline, struct arena *arena, const char *const *environment);
/* Whether a folder directly below an install prefix belongs to the toolchain. */
bool toolchains_installs(const char *below_prefix);

/* The folders that cargo and Go use outside the sandbox, and what in them a command may read. */
const char *toolchains_cargo_home(struct arena *arena, const struct places *places,
                                  const char *const *environment);
const char *toolchains_go_modules(struct arena *arena, const struct places *places,
                                  const char *const *environment);
#define CARGO_SETTINGS "config config.toml"
#define CARGO_DOWNLOADS "registry/index registry/cache git/db"
#define GO_DOWNLOADS "cache/download"
