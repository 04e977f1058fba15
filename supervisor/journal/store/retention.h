/* Bounds the store in age and size, by removing the oldest runs. */
#pragma once

#include <stdint.h>

#include "policy/config/policy.h"

struct store_usage {
    uint64_t bytes;
    size_t runs;
};

/* Returns what is left. */
struct store_usage retention_apply(const char *journal_dir, const struct undo_settings *settings);
/*
 * For the end of a run that has added so many bytes. Applying the limits reads every run's header, so that is
 * done only now and then, and by a process of its own that nobody waits for.
 */
void retention_apply_if_due(const char *journal_dir, const struct undo_settings *settings, uint64_t added);
