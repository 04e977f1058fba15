/*
 * Files in which tools keep settings beside credentials. A tool that is refused one fails or, worse, goes on
 * with its defaults. So it gets a copy that has the settings, and stand-ins for the tokens.
 */
#pragma once

#include "policy/base/places.h"

enum settings_format {
    FORMAT_LINES, /* KEY=VALUE, KEY: VALUE or KEY VALUE, with [sections] and continued lines */
    FORMAT_TOML,
    FORMAT_YAML,
    FORMAT_XML,
    FORMAT_URLS, /* one to a line */
    FORMAT_NETRC,
};

enum { SETTINGS_IN_HOME = 1, SETTINGS_IN_CONFIG = 2, SETTINGS_ABOVE_PROJECT = 4 };

struct settings_kind {
    const char *name;
    unsigned where;
    enum settings_format format;
    /* Patterns for the keys whose values are settings. Any other key is copied only if it is a switch. */
    const char *keys;
    const char *variable;   /* names the folder that holds it, in place of the usual one; or NULL */
    bool is_guarded;        /* it is among the guarded credentials */
    bool has_tokens;        /* that can be told from the file to be for one host */
    bool has_host_sections; /* each section at the top is named after a host */
};

/* Patterns for the keys of a token or a password, and of the user that goes with it. */
extern const char SETTINGS_TOKEN_KEYS[];
extern const char SETTINGS_USER_KEYS[];
/* The keys that say which server the credentials beside them are for. */
extern const char SETTINGS_ADDRESS_KEYS[];
/* Those that name the registry of npm and its like. */
extern const char SETTINGS_REGISTRY_KEYS[];
extern const char SETTINGS_PROXY_KEYS[];

/* The host of a credential that has no address beside it, or NULL. `section` may be NULL. */
const char *settings_usual_host(const char *section, const char *key);

typedef void settings_visitor(void *context, const struct settings_kind *kind, const char *path);
/* Each visits the places of the files that can have tokens or name a trust store. They need not exist. */
void settings_files_of_user(const struct places *places, struct arena *arena, const char *const *environment,
                            settings_visitor *visit, void *context);
void settings_files_of_project(const struct places *places, struct arena *arena, settings_visitor *visit,
                               void *context);

/* The row for a file that was reached as `called` (or NULL), or NULL. Looks at the disk only if a name fits.
 */
const struct settings_kind *settings_file_at(const struct places *places, struct arena *arena,
                                             const char *real, const char *called,
                                             const char *const *environment);
