#include "policy/knowledge/agents.h"

#include <stdlib.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/rules/ruling.h"

const struct policy_tool POLICY_TOOLS[TOOL_UNCHECKABLE + 1] = {
    [TOOL_BASH] = {"bash", "command", 0, false},
    [TOOL_READ] = {"read", "path", ACCESS_READ, false},
    [TOOL_WRITE] = {"write", "path", ACCESS_WRITE, false},
    [TOOL_EDIT] = {"edit", "path", ACCESS_READ | ACCESS_WRITE, false},
    [TOOL_GREP] = {"grep", "path", ACCESS_READ, true},
    [TOOL_FIND] = {"find", "path", ACCESS_READ, true},
    [TOOL_LS] = {"ls", "path", ACCESS_READ, true},
    [TOOL_SKILL] = {"skill", "name", 0, false},
};

enum tool_kind tool_kind_of(const char *name) {
    for (size_t kind = 0; kind < COUNT(POLICY_TOOLS); kind++) {
        if (same_text(name, POLICY_TOOLS[kind].name)) {
            return (enum tool_kind)kind;
        }
    }
    return TOOL_OTHER;
}

static const struct tool_mapping OPENCODE_TOOLS[] = {
    {"bash shell", TOOL_BASH, "command", NULL},
    {"read lsp", TOOL_READ, "filePath", NULL},
    {"write", TOOL_WRITE, "filePath", NULL},
    {"edit multiedit", TOOL_EDIT, "filePath", NULL},
    {"apply_patch patch", TOOL_PATCH, "patchText", NULL},
    {"grep", TOOL_GREP, "path", "include"},
    {"glob", TOOL_FIND, "path", NULL},
    {"list", TOOL_LS, "path", NULL},
    {"skill", TOOL_SKILL, "name", NULL},
    {0},
};

static const struct tool_mapping CLAUDE_TOOLS[] = {
    {"Bash Monitor", TOOL_BASH, "command", NULL},
    {"Read", TOOL_READ, "file_path", NULL},
    {"LSP", TOOL_READ, "filePath", NULL},
    {"NotebookRead", TOOL_READ, "notebook_path", NULL},
    {"Write", TOOL_WRITE, "file_path", NULL},
    {"Edit MultiEdit", TOOL_EDIT, "file_path", NULL},
    {"NotebookEdit", TOOL_EDIT, "notebook_path", NULL},
    {"Grep", TOOL_GREP, "path", "glob"},
    {"Glob", TOOL_FIND, "path", NULL},
    {"LS", TOOL_LS, "path", NULL},
    {"Skill", TOOL_SKILL, "skill", NULL},
    {"PowerShell", TOOL_UNCHECKABLE, NULL, NULL},
    {0},
};

static const struct tool_mapping CODEX_TOOLS[] = {
    {"Bash", TOOL_BASH, "command", NULL},
    {"apply_patch", TOOL_PATCH, "command", NULL},
    {"view_image", TOOL_READ, "path", NULL},
    {0},
};

static const struct tool_mapping GEMINI_TOOLS[] = {
    {"run_shell_command", TOOL_BASH, "command", NULL},
    {"read_file", TOOL_READ, "file_path", NULL},
    {"write_file", TOOL_WRITE, "file_path", NULL},
    {"replace", TOOL_EDIT, "file_path", NULL},
    {"grep_search search_file_content", TOOL_GREP, "dir_path", "include_pattern"},
    {"glob", TOOL_FIND, "dir_path", NULL},
    {"list_directory", TOOL_LS, "dir_path", NULL},
    {"activate_skill", TOOL_SKILL, "name", NULL},
    {"read_many_files", TOOL_UNCHECKABLE, NULL, NULL},
    {0},
};

const struct agent AGENTS[AGENT_COUNT] = {
    {.id = AGENT_PI, .name = "pi", .title = "Pi", .takes_exclusions = true},
    {.id = AGENT_OPENCODE,
     .name = "opencode",
     .title = "OpenCode",
     .tools = OPENCODE_TOOLS,
     .workdir_member = "workdir",
     .takes_exclusions = true,
     .answer_is_flat = true},
    {.id = AGENT_CLAUDE,
     .name = "claude",
     .title = "Claude Code",
     .project_variable = "CLAUDE_PROJECT_DIR",
     .tools = CLAUDE_TOOLS,
     .workdir_member = "workdir",
     .takes_exclusions = true,
     .hook_event = "PreToolUse",
     .hook_seconds = 600,
     .asking_modes = "default acceptEdits plan",
     .skipping_modes = "default acceptEdits"},
    {.id = AGENT_CODEX,
     .name = "codex",
     .title = "Codex",
     .tools = CODEX_TOOLS,
     .workdir_member = "workdir",
     .takes_exclusions = true,
     .hook_event = "PreToolUse",
     .hook_seconds = 600,
     .change_needs_allow = true},
    {.id = AGENT_GEMINI,
     .name = "gemini",
     .title = "Gemini CLI",
     .project_variable = "GEMINI_PROJECT_DIR",
     .tools = GEMINI_TOOLS,
     .workdir_member = "dir_path",
     .rewrites_paths = true,
     .hook_event = "BeforeTool",
     .hook_seconds = 60,
     .hook_timeout_in_ms = true,
     .answer_is_flat = true},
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
