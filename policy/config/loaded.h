/* The inside of a policy, for the judge and for the commands that show it. */
#pragma once

#include "policy/config/approvals.h"
#include "policy/config/scopes.h"
#include "policy/config/settings.h"
#include "policy/knowledge/guards/guards.h"
#include "policy/rules/ruleset.h"

/* What a choice of scopes merges to. */
struct layer {
    struct permission merged;
    struct ruleset rules;
    struct entry fallback; /* the default; it has no pattern */
    struct tool_settings tools;
};

/* One entry of `commands`. */
struct command_scope {
    const char *text;
    struct pattern pattern;
    struct ruleset rules;
};

struct policy {
    struct arena arena;
    const struct places *places;
    struct scopes scopes;
    /* The trusted scopes and, if a project's file is not trusted, all scopes. The stricter answer holds. */
    struct layer layers[2];
    size_t layer_count;
    bool yolo;
    struct ruleset appended;
    struct command_scope *commands;
    size_t command_count;
    struct approvals approvals;
    unsigned specific_surfaces; /* those with a rule other than a catch-all */
    struct mcp_servers servers;
    struct settings settings;
    struct effects_list effects;
    struct guards *guards;
    struct git_tracker *git;
};
