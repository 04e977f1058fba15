#include "supervisor/agents/agent.h"

#include <stdlib.h>

#include "policy/base/path.h"
#include "policy/base/text.h"

static const struct tool_mapping OPENCODE_TOOLS[] = {
    {"bash shell", "bash", "command", NULL},
    {"read lsp", "read", "filePath", NULL},
    {"write", "write", "filePath", NULL},
    {"edit multiedit", "edit", "filePath", NULL},
    {"apply_patch patch", "patch", "patchText", NULL},
    {"grep", "grep", "path", "include"},
    {"glob", "find", "path", NULL},
    {"list", "ls", "path", NULL},
    {"skill", "skill", "name", NULL},
    {0},
};

static const struct tool_mapping CLAUDE_TOOLS[] = {
    {"Bash Monitor", "bash", "command", NULL},
    {"Read", "read", "file_path", NULL},
    {"LSP", "read", "filePath", NULL},
    {"NotebookRead", "read", "notebook_path", NULL},
    {"Write", "write", "file_path", NULL},
    {"Edit MultiEdit", "edit", "file_path", NULL},
    {"NotebookEdit", "edit", "notebook_path", NULL},
    {"Grep", "grep", "path", "glob"},
    {"Glob", "find", "path", NULL},
    {"LS", "ls", "path", NULL},
    {"Skill", "skill", "skill", NULL},
    {"PowerShell", NULL, NULL, NULL},
    {0},
};

static const struct tool_mapping CODEX_TOOLS[] = {
    {"Bash", "bash", "command", NULL},
    {"apply_patch", "patch", "command", NULL},
    {"view_image", "read", "path", NULL},
    {0},
};

static const struct tool_mapping GEMINI_TOOLS[] = {
    {"run_shell_command", "bash", "command", NULL},
    {"read_file", "read", "file_path", NULL},
    {"write_file", "write", "file_path", NULL},
    {"replace", "edit", "file_path", NULL},
    {"grep_search search_file_content", "grep", "dir_path", "include_pattern"},
    {"glob", "find", "dir_path", NULL},
    {"list_directory", "ls", "dir_path", NULL},
    {"activate_skill", "skill", "name", NULL},
    {"read_many_files", NULL, NULL, NULL},
    {0},
};

const struct agent AGENTS[AGENT_COUNT] = {
    {"pi", "Pi", NULL, NULL, AGENT_PI, 0},
    {"opencode", "OpenCode", OPENCODE_TOOLS, NULL, AGENT_OPENCODE, 0},
    {"claude", "Claude Code", CLAUDE_TOOLS, "PreToolUse", AGENT_CLAUDE, 600},
    {"codex", "Codex", CODEX_TOOLS, "PreToolUse", AGENT_CODEX, 600},
    {"gemini", "Gemini CLI", GEMINI_TOOLS, "BeforeTool", AGENT_GEMINI, 60},
};

const struct agent *agent_named(const char *name) {
    for (size_t i = 0; i < AGENT_COUNT; i++) {
        if (same_text(name, AGENTS[i].name)) {
            return &AGENTS[i];
        }
    }
    return NULL;
}

const struct tool_mapping *agent_tool(const struct agent *agent, const char *name) {
    for (const struct tool_mapping *mapping = agent->tools; mapping->names; mapping++) {
        if (word_in(name, mapping->names)) {
            return mapping;
        }
    }
    return NULL;
}

const char *agent_folder(struct arena *arena, const char *variable, const char *base, const char *usual) {
    const char *given = getenv(variable);
    return path_resolve(arena, given && given[0] ? given : path_join(arena, base, usual));
}
