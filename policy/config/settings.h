/* Everything in the scopes that is not a rule. A stronger scope replaces a weaker one's value. */
#pragma once

#include "policy/config/scopes.h"
#include "policy/knowledge/effects.h"

struct shell_tool {
    const char *name;
    const char *command_argument;
    const char *workdir_argument; /* or NULL */
};

/* The settings that an untrusted project may tighten. */
struct tool_settings {
    bool yolo;
    const char *const *infrastructure; /* piInfrastructureReadPaths, NULL-terminated */
    struct shell_tool *shell_tools;    /* the last with a name counts */
    size_t shell_tool_count;
};

struct effects_list {
    struct command_effects *items; /* the last with a name counts */
    size_t count;
};

struct mcp_server {
    const char *name;
    bool trusted;
};

struct mcp_servers {
    struct mcp_server *items;
    size_t count;
};

/* Each of these is applied to the scopes in turn, weakest first. */
void settings_add_tools(struct tool_settings *tools, struct arena *arena, const struct scope *scope);
void settings_add_effects(struct effects_list *effects, struct arena *arena, const struct scope *scope);
void settings_add(struct settings *settings, struct arena *arena, const struct scope *scope);

struct settings settings_default(void);
/* Whether `sandbox.env` leaves a variable in a command's environment. */
bool settings_keep_variable(const struct settings *settings, const char *name);
/* Adds the servers that an mcp.json names. A file that cannot be used gives a warning. */
void settings_add_servers(struct mcp_servers *servers, struct arena *arena, const char *file, bool trusted,
                          struct warnings *warnings);
