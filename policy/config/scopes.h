/* Finds and reads the files that a policy is made of. */
#pragma once

#include "policy/config/policy.h"
#include "policy/config/validate.h"
#include "policy/rules/merge.h"

#define UPSTREAM_CONFIG "extensions/pi-permission-system/config.json"

enum scope_kind {
    SCOPE_BUILTIN,
    SCOPE_LEGACY,   /* gives settings, never rules */
    SCOPE_UPSTREAM, /* the user's files for pi-permission-system */
    SCOPE_OWN,      /* may use permwrap's own keys */
};

struct scope {
    struct source source;
    enum scope_kind kind;
    bool in_project;
    bool trusted; /* false only for a project's file whose content is not pinned */
    struct document document;
    struct permission permission; /* as written */
};

struct scopes {
    struct scope **items; /* weakest first */
    size_t count;
    const char **files; /* NULL-terminated: every file that was looked for */
    size_t file_count;
    struct warnings warnings;
};

/* The text of the starter policy, as `policy init` writes it. */
extern const char STARTER_POLICY[];

/* Call scopes_free also after a failure. */
int scopes_load(struct scopes *scopes, struct arena *arena, const struct places *places,
                const struct policy_sources *sources, struct error *error);
void scopes_free(struct scopes *scopes);

/* The folder that the project's files and relative patterns start from. */
const char *scopes_base(const struct places *places);
/* A top-level member, or NULL. */
const cJSON *scope_member(const struct scope *scope, const char *key);
/* The rules in a validated map of surfaces, which may be NULL. */
struct permission scope_rules(const struct scope *scope, struct arena *arena, const cJSON *map);
