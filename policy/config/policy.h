/* A loaded policy: every scope read, merged and composed. It never changes, so threads may share it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "policy/base/error.h"
#include "policy/base/places.h"

struct command_effects;
struct git_tracker;
struct guards;
struct policy;

struct policy_sources {
    const char *agent;       /* --agent, or NULL */
    const char *config_file; /* --config, or NULL */
    bool trust_project;
};

/* One entry of `sandbox.env`. The last match decides. */
struct env_rule {
    const char *pattern;
    bool keep;
};

/* sandbox.undo */
struct undo_settings {
    bool enabled;
    long max_days;       /* for which a run's journal is kept */
    long max_bytes;      /* of all journals together */
    long max_copy_bytes; /* the largest file that is copied where it can be neither linked nor cloned */
};

/* One entry of `sandbox.secrets`. The last with a name counts. */
struct secret_rule {
    const char *variable;
    const char *const *hosts; /* NULL-terminated */
};

struct settings {
    long prompt_timeout_ms;
    struct env_rule *env; /* where none matches, model providers' keys are removed */
    size_t env_count;
    struct secret_rule *secrets;
    size_t secret_count;
    bool audit_syslog;     /* sandbox.audit.syslog */
    long audit_max_bytes;  /* sandbox.audit.maxBytes: the size at which the log is rotated */
    long audit_keep_files; /* sandbox.audit.keepFiles: how many rotated files are kept */
    struct undo_settings undo;
};

/* `places` must outlive the policy. */
int policy_load(const struct places *places, const struct policy_sources *sources, struct policy **ret_policy,
                struct error *error);
void policy_free(struct policy *policy);

const struct places *policy_places(const struct policy *policy);
const struct settings *policy_settings(const struct policy *policy);
/* Whether the user has a file of pi-permission-system's, or has trusted a project's. */
bool policy_has_upstream_rules(const struct policy *policy);
bool policy_has_command_scopes(const struct policy *policy);
struct guards *policy_guards(const struct policy *policy);
struct git_tracker *policy_git(const struct policy *policy);
/* NULL-terminated: what loading had to say without failing. */
const char *const *policy_warnings(const struct policy *policy);
/* What `commandEffects` declares for a program's basename, or NULL. */
const struct command_effects *policy_command_effects(const struct policy *policy, const char *program);
