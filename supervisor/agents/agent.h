/* The agents that permwrap knows, and how each one's pre-tool hook speaks. */
#pragma once

#include <stdbool.h>

#include "policy/base/arena.h"

enum agent_id { AGENT_PI, AGENT_OPENCODE, AGENT_CLAUDE, AGENT_CODEX, AGENT_GEMINI, AGENT_COUNT };

/* One of an agent's tools in the policy's terms. A list of these ends with a zeroed one. */
struct tool_mapping {
    const char *names; /* separated by spaces */
    /* The policy's tool; or "patch" for text that names many files; or NULL if its files cannot be told. */
    const char *tool;
    const char *subject; /* the member of the input that holds the path, command, name or patch */
    const char *glob;    /* for a search: the member that says which files */
};

struct agent {
    const char *name; /* also that of its program */
    const char *title;
    const struct tool_mapping *tools; /* NULL for an agent that uses `serve` and no hook */
    const char *hook_event;
    enum agent_id id;
    int hook_seconds; /* how long the agent waits for a hook, unless it is told otherwise */
};

extern const struct agent AGENTS[AGENT_COUNT];

/* NULL if there is none. */
const struct agent *agent_named(const char *name);
const struct tool_mapping *agent_tool(const struct agent *agent, const char *name);
/* The real path of the folder in `variable`, or else of base/usual. */
const char *agent_folder(struct arena *arena, const char *variable, const char *base, const char *usual);
