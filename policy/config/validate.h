/* Checks a parsed config, so that what reads it afterwards can take its shape for granted. */
#pragma once

#include "policy/config/document.h"

enum { MAX_PATTERN_BYTES = 4096, MAX_REASON_CHARACTERS = 500, MAX_LIST_ITEMS = 1000 };

struct warnings {
    const char **items;
    size_t count;
};

/* Only the first few are kept. */
void warnings_add(struct warnings *warnings, struct arena *arena, const char *text);

/* `own` admits permwrap's own keys. Unknown top-level keys are added to `warnings`. */
int validate_config(const struct document *document, bool own, struct arena *arena, struct warnings *warnings,
                    struct error *error);
/* Why a pattern cannot be used, or NULL. An approval may hold any bytes, as a file's name may. */
const char *validate_pattern_bytes(const char *pattern);
/* The same for a config file, which must be UTF-8. */
const char *validate_pattern(const char *pattern);
/* Whether a value is "allow", "ask" or "deny". */
bool validate_action(const cJSON *item);
