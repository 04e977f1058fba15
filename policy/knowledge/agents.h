/* The agents that permwrap knows, and how each one's pre-tool hook speaks. */
#pragma once

#include <stdbool.h>

#include "policy/base/arena.h"

enum agent_id { AGENT_PI, AGENT_OPENCODE, AGENT_CLAUDE, AGENT_CODEX, AGENT_GEMINI, AGENT_COUNT };

/* The tools that the policy has rules for, under the names that Pi gives them. */
enum tool_kind {
    TOOL_OTHER,
    TOOL_BASH,
    TOOL_READ,
    TOOL_WRITE,
    TOOL_EDIT,
    TOOL_GREP,
    TOOL_FIND,
    TOOL_LS,
    TOOL_SKILL,
    TOOL_PATCH,       /* text that names many files, each of which is judged as a write or an edit */
    TOOL_UNCHECKABLE, /* its input does not tell which files it uses */
};

struct policy_tool {
    const char *name;    /* NULL if the policy has no surface for it */
    const char *subject; /* the member of its input that rules are matched against */
    unsigned access;     /* what it does to the path in that member; 0 unless it is a file tool */
    bool path_optional;  /* without a path it works on the working directory */
};

/* Indexed by enum tool_kind. */
extern const struct policy_tool POLICY_TOOLS[];

enum tool_kind tool_kind_of(const char *name);

/* One of an agent's tools in the policy's terms. A list of these ends with a zeroed one. */
struct tool_mapping {
    const char *names; /* separated by spaces */
    enum tool_kind kind;
    const char *subject; /* the member of the input that holds the path, command, name or patch */
    const char *glob;    /* for a search: the member that says which files */
    const char *instead; /* a member that may take the subject's place, which makes it some other tool */
};

struct agent {
    const char *name; /* also that of its program */
    const char *title;
    const char *project_variable;     /* in which it tells hooks and commands its project; or NULL */
    const char *command_variable;     /* one that it sets for the model's commands alone; or NULL */
    const struct tool_mapping *tools; /* NULL for an agent that uses `serve` and no hook */
    const char *workdir_member;       /* of a shell call's input: where the command runs */
    const char *hook_event;
    const char *result_event;   /* that of the hook which may replace a tool's result */
    const char *result_matcher; /* the tools for that hook. A command's output is masked as it is written. */
    /* Of that hook's `hookSpecificOutput`: the new result. If NULL, only the reason of a block can replace
     * it. */
    const char *result_member;
    const char *asking_modes; /* the permission modes in which it prompts for a hook's "ask"; or NULL */
    /* Those in which "allow" from a hook does no more than skip the default prompt; or NULL. */
    const char *skipping_modes;
    enum agent_id id;
    int hook_seconds;        /* how long it waits for a hook, unless it is told otherwise */
    bool hook_timeout_in_ms; /* the unit of a hook's timeout in its settings; else seconds */
    bool answer_is_flat;     /* a hook's `decision` is at the top level, not in `hookSpecificOutput` */
    bool change_needs_allow; /* it takes a changed input from a hook only along with "allow" */
    bool takes_exclusions;   /* its search understands a glob that leaves files out */
    bool rewrites_paths;     /* it decodes a path, and searches the project for a missing file */
    bool patches_in_shell;   /* it applies `apply_patch <<EOF` itself, in place of running the shell */
};

extern const struct agent AGENTS[AGENT_COUNT];

/* NULL if there is none. */
const struct agent *agent_named(const char *name);
const struct tool_mapping *agent_tool(const struct agent *agent, const char *name);
/* The real path of the folder in `variable`, or else of base/usual. */
const char *agent_folder(struct arena *arena, const char *variable, const char *base, const char *usual);
