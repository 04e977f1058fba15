/* The files of a project that an editor, a shell, a hook manager or an agent runs without being told to. */
#pragma once

#include <stddef.h>

#include "policy/knowledge/guards/guards.h"

/* How to find the commands in a setting. */
enum setting_format {
    FORMAT_UNREAD,
    FORMAT_SHELL,
    FORMAT_JSON,  /* with comments; the values of `keys` are commands, at any depth */
    FORMAT_TASKS, /* the same, but only in the tasks that VS Code starts when it opens the folder */
    FORMAT_PATHS, /* JSON in which any string may name a program */
    FORMAT_LINES, /* TOML or YAML; the values of `keys` are commands */
};

struct project_setting {
    /* Separated by spaces. Each is a shell pattern for a path from any folder, and covers all below it. */
    const char *names;
    enum guard_kind kind; /* GUARD_AGENT_RULES if it can also restrict an agent, else GUARD_SETTING */
    enum setting_format format;
    const char *keys;
    const char *source; /* where the row comes from */
};

extern const struct project_setting PROJECT_SETTINGS[];
extern const size_t PROJECT_SETTING_COUNT;

/* The lists are separated by spaces. */
extern const char AGENT_COMMAND_KEYS[];
/* JSON keys whose values are files or folders of code to load, relative to the setting. */
extern const char PLUGIN_KEYS[];
/* Folders that many tools share, so that a rule for one of them does not name the settings inside. */
extern const char SHARED_SETTING_FOLDERS[];
/* The folders of a project in which agents keep their git work trees. */
extern const char AGENT_WORKTREE_FOLDERS[];
