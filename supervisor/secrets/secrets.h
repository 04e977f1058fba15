/* The tokens that a run's commands may use without seeing them. They are found once, and never change. */
#pragma once

#include "policy/decide/judge/judge.h"
#include "policy/rules/host.h"

struct secret {
    const char *name; /* of the variable that holds it, or the file's path */
    const char *value;
    const char *stand_in;
    bool is_base64;
    struct endpoint *sites; /* where it may be sent */
    size_t site_count;
    const char *likely_hosts; /* patterns for other hosts at which a command may be expecting it to work */
};

struct secrets {
    const struct settings *settings;
    struct secret *items;
    size_t count;
    /* The files of certificates that settings and variables name. */
    struct named_store {
        const char *path;
        bool is_users; /* else it is the project's choice, by which no server is verified */
    } * stores;
    size_t store_count;
    const char **proxies; /* the URLs in the user's settings */
    size_t proxy_count;
};

/*
 * Looks in `environment`, and in those of the user's settings files that commands get a copy of. The result
 * lives in the judge's arena. The judge needs a baseline.
 */
struct secrets secrets_collect(const struct judge *judge, const char *const *environment);
/* NAME=VALUE with stand-ins in the place of the environment's tokens, or `entry` itself if it has none. */
const char *secrets_hide(const struct secrets *secrets, struct arena *arena, const char *entry);
/* The first secret of a variable or of a file's real path, or NULL. */
struct secret *secrets_named(const struct secrets *secrets, const char *name);
/* The entry of `sandbox.secrets` that counts for a variable, or NULL; and a secret with its sites, but no
 * value. */
const struct secret_rule *secrets_rule_for(const struct settings *settings, const char *variable);
struct secret secret_of_rule(struct arena *arena, const struct secret_rule *rule);
bool secret_is_for(const struct secret *secret, struct endpoint endpoint);

static inline bool secret_is_in_file(const struct secret *secret) {
    return secret->name[0] == '/';
}
