/* Tells a setting from a credential, for the readers of each format. */
#pragma once

#include "policy/base/text.h"
#include "supervisor/settings/tokens.h"

struct settings_filter {
    struct arena *arena;
    const struct settings_kind *file;
    struct text output;
    struct settings_copy copy;
    /* The readers keep these two up to date, as a settings_entry describes them. */
    const char *section;
    const char *outermost;
    struct settings_entry *entries; /* all that have been read */
    size_t entry_count;
};

/* ${NPM_TOKEN}, ${env.TOKEN} or $TOKEN: the secret is in the environment, if the command has it at all. */
bool filter_is_reference(const char *text, size_t length);
/* The text itself, unless it has quotes around it. */
const char *filter_unquoted(struct arena *arena, const char *text);
/* Whether a part of a name looks like a token. */
bool filter_hides_token(const char *name);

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
void copy_urls(struct settings_filter *filter, const char *text);
void copy_netrc(struct settings_filter *filter, const char *text);
void copy_xml(struct settings_filter *filter, const char *text);
