/*
 * Files in which tools keep settings beside credentials. A tool that is refused one fails or, worse, goes on
 * with its defaults. So it gets a copy that has only the settings.
 */
#pragma once

#include "policy/base/places.h"

enum settings_format {
    FORMAT_LINES, /* KEY=VALUE, KEY: VALUE or KEY VALUE, with [sections] and continued lines */
    FORMAT_TOML,
    FORMAT_YAML,
    FORMAT_XML,
};

enum { SETTINGS_IN_HOME = 1, SETTINGS_IN_CONFIG = 2, SETTINGS_ABOVE_PROJECT = 4 };

struct settings_kind {
    const char *name;
    unsigned where;
    enum settings_format format;
    /* Patterns for the keys whose values are settings. Any other key is copied only if it is a switch. */
    const char *keys;
    bool is_guarded;      /* it is among the guarded credentials */
    const char *variable; /* names the folder that holds it, in place of the usual one; or NULL */
};

/* The row for a file that was reached as `called` (or NULL), or NULL. Looks at the disk only if a name fits.
 */
const struct settings_kind *settings_file_at(const struct places *places, struct arena *arena,
                                             const char *real, const char *called,
                                             const char *const *environment);
