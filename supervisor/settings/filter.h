/* Tells a setting from a credential, for the readers of each format. */
#pragma once

#include "policy/base/text.h"
#include "supervisor/settings/copy.h"

struct settings_filter {
    struct arena *arena;
    const struct settings_kind *file;
    struct text output;
    struct settings_copy copy;
};

/* Whether a key or a section may be copied, and so what lies below it be looked at. */
bool filter_name(struct settings_filter *filter, const char *name);
/*
 * The value as it may be copied, or NULL if the key is to be left out. `path` is the key with those above it,
 * joined by dots; or NULL. An empty value stands for an option that takes none.
 */
const char *filter_value(struct settings_filter *filter, const char *path, const char *key,
                         const char *value);
/* Notes that something which could not be read was left out. */
void filter_skip(struct settings_filter *filter);

/* Each adds to `output`. */
void copy_lines(struct settings_filter *filter, const char *text);
void copy_yaml(struct settings_filter *filter, const char *text);
void copy_toml(struct settings_filter *filter, const char *text);
void copy_xml(struct settings_filter *filter, const char *text);
