/* The questions that can be put to a policy. Each adds its decisions to a ruling and makes no syscall.
 * Those about files are in file.h, and those about hosts in network.h. */
#pragma once

#include <cjson/cJSON.h>

#include "policy/config/policy.h"
#include "policy/rules/ruling.h"

struct baseline;
struct shell_script;

/* The view of the disk that judging typed text needs. */
struct lookups {
    char *(*resolve)(struct arena *arena, const char *absolute_path); /* as path_resolve */
    bool (*exists)(const char *absolute_path);                        /* a dangling symlink exists */
    /* The real path of a program on PATH, or NULL. What lies in or links through `distrusted` is passed over.
     */
    const char *(*find_program)(struct arena *arena, const char *name, const char *distrusted);
    /* Whether a folder has a repository among its first entries, as ~/code has. */
    bool (*holds_repository)(const char *folder);
};

extern const struct lookups DISK_LOOKUPS;

/* A program that was started, and the chain of programs that led to it. */
struct lineage {
    const char *file; /* the real path of what was run */
    const char *const *argv;
    const struct lineage *parent;
};

/* The subcommand that `caller` runs, or "". NULL if it is not an installed git, or is NULL itself. */
const char *lineage_git_subcommand(const struct lineage *caller, const struct places *places,
                                   struct arena *arena);

/* A policy, and the setting in which a question is put to it. */
struct judge {
    const struct policy *policy;
    const struct lookups *lookups;
    struct arena *arena;
    /* When set, `commands` scopes that match any program in it add their rules. */
    const struct lineage *lineage;
    const struct baseline *baseline; /* or NULL to make no exception for it */
    /* NULL or NULL-terminated: real paths that the agent keeps for itself, such as its saved tool output. */
    const char *const *agent_paths;
    bool is_for_hook; /* the tool call is not Pi's, so pi-permission-system has no answer to keep to */
    bool trace;       /* decisions list the rules that they overrode, and what no rule covers is listed too */
};

/* For the gate and tool calls outside a run: the baseline that a run would have, by this process's
 * environment. */
const struct baseline *judge_baseline(const struct policy *policy, struct arena *arena);

/* The gate: shell text with every command and path in it. `cwd` is absolute. */
const struct shell_script *judge_shell(const struct judge *judge, const char *text, const char *cwd,
                                       struct ruling *ruling);
/* The gate, for a program and its arguments. */
const struct shell_script *judge_argv(const struct judge *judge, const char *const *argv, const char *cwd,
                                      struct ruling *ruling);

struct exec_request {
    const char *file;   /* the real path of what will run */
    const char *called; /* the name given to exec */
    const char *const *argv;
    const struct lineage *caller; /* the program that makes the call, or NULL */
};

/* An exec at any depth, by the `bash` rules other than the catch-all. */
void judge_exec(const struct judge *judge, const struct exec_request *request, struct ruling *ruling);

/* An agent's tool call. Returns the script if the tool is a shell, else NULL. */
const struct shell_script *judge_tool(const struct judge *judge, const char *tool, const cJSON *input,
                                      struct ruling *ruling);
/* Whether every call of a tool would be denied, so that the model need not see it. */
bool judge_tool_hidden(const struct judge *judge, const char *tool);
