/* Claude Code's Read(...) and Edit(...) rules, whose specifiers are gitignore patterns. */
#pragma once

#include "policy/advice/import.h"

struct claude_path_rule {
    const char *tools;     /* our surfaces for the tool, separated by spaces */
    const char *direction; /* "read" or "write" */
    const char *action;
    const char *anchor; /* the folder that "/path" starts from, or NULL for the project */
};

/* Returns what there is to say about the rule, or NULL if it means the same here. */
const char *import_claude_path(struct import *import, const struct claude_path_rule *rule, const char *glob);
