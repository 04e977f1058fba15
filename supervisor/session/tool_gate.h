/* What every agent's tool call goes through, once it is put in the policy's terms. */
#pragma once

#include "policy/decide/judge/judge.h"

/* Set for a hook or `serve` whose agent is confined: each program that it starts is a run already. */
#define CONFINED_VARIABLE "PERMWRAP_CONFINED"

struct tool_call {
    const char *tool; /* read, write, edit, grep, find, ls, bash, skill, mcp or the agent's own name */
    const cJSON *input;
    const char *cwd; /* absolute: where the agent starts a relative path from */
    /* NULL or NULL-terminated: real paths where the agent keeps its own notes and output. They never ask. */
    const char *const *own_paths;
};

/* NULL-terminated: the real paths that a file tool may take its input to mean. */
const char *const *tool_gate_paths(const struct judge *judge, const struct tool_call *call);
void tool_gate_judge(const struct judge *judge, const struct tool_call *call, struct ruling *ruling);
/* Adds a refusal if the call would write a mask into a file. `tool` is as in struct tool_call. */
void tool_gate_refuse_masks(const struct judge *judge, const char *tool, const cJSON *input,
                            struct ruling *ruling);
/* The call in a few words. */
const char *tool_gate_summary(struct arena *arena, const char *name, const cJSON *input);
/* Shell text that runs `command` under permwrap, with `variables` from session_variables. */
const char *tool_gate_wrap(struct arena *arena, const struct places *places, const cJSON *variables,
                           const char *command);
/* cJSON_Parse for what an agent sends. It changes `text`: a NUL or half a surrogate pair becomes U+FFFD. */
cJSON *tool_gate_parse(char *text);
