/* Replaces secrets with MASK. Time grows in step with the text. */
#pragma once

#include "policy/base/arena.h"

#define MASK "***"

enum { MAX_KNOWN_SECRETS = 128 };

/*
 * A secret that was recognised once is masked wherever it turns up later: `TOKEN=x; tool $TOKEN` starts
 * `tool x`. A zeroed masker knows none. It is not thread-safe.
 */
struct masker {
    struct arena memory;
    const char *known[MAX_KNOWN_SECRETS];
    size_t known_count;
};

/* Takes note of the values of variables with a secret's name. */
void mask_learn_environment(struct masker *masker, char *const *environment);

/* Shell text or prose. Results are the input itself or belong to `arena`. */
const char *mask_text(struct masker *masker, struct arena *arena, const char *text);
/* A path or a host, in which only known secrets and token shapes count. */
const char *mask_name(struct masker *masker, struct arena *arena, const char *name);
const char **mask_argv(struct masker *masker, struct arena *arena, const char *const *argv);
