/* Makes the text of a settings file without its credentials. Comments go too: old tokens are kept in them. */
#pragma once

#include "policy/knowledge/settings_files.h"
#include "policy/rules/host.h"

enum { MAX_SETTINGS_BYTES = 256 << 10 };

/* A credential for which the file names a host. */
struct settings_token {
    struct endpoint site;
    const char *written; /* as in the file */
    const char *value;   /* without the escapes of a URL */
    const char *stand_in;
    bool is_base64;
};

/* The file has the tool send a variable's value to a host. */
struct settings_reference {
    struct endpoint site;
    const char *variable;
};

struct settings_copy {
    const char *text;
    bool lacks_credentials;
    /* The first thing that was left out only because it is not known to be a setting, or NULL. */
    const char *unknown;

    struct settings_token *tokens;
    size_t token_count;
    const char **users; /* the names that go with tokens, and are none themselves */
    size_t user_count;
    struct settings_reference *references;
    size_t reference_count;
    struct endpoint *registries; /* from which it has npm and its like install */
    size_t registry_count;
    const char **stores; /* the files of certificates that it names */
    size_t store_count;
    const char **proxies; /* as URLs */
    size_t proxy_count;
};

/* Yields only the lists. The time is linear in the length of `text`. */
struct settings_copy settings_examine(struct arena *arena, const struct settings_kind *file,
                                      const char *text);
/* What cannot be understood is left out, and so are the tokens unless they are to have stand-ins. */
struct settings_copy settings_copy(struct arena *arena, const struct settings_kind *file, const char *text,
                                   bool with_stand_ins);
