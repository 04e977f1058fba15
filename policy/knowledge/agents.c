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
    {"bash shell", TOOL_BASH, .subject = "command"},
    {"read lsp", TOOL_READ, .subject = "filePath"},
    {"write", TOOL_WRITE, .subject = "filePath"},
    {"edit multiedit", TOOL_EDIT, .subject = "filePath"},
    {"apply_patch patch", TOOL_PATCH, .subject = "patchText"},
    {"grep", TOOL_GREP, .subject = "path", .glob = "include"},
    {"glob", TOOL_FIND, .subject = "path"},
    {"list", TOOL_LS, .subject = "path"},
    {"skill", TOOL_SKILL, .subject = "name"},
    {0},
};

static const struct tool_mapping CLAUDE_TOOLS[] = {
    {"Bash", TOOL_BASH, .subject = "command"},
    {"Monitor", TOOL_BASH, .subject = "command", .instead = "ws"},
    {"Read", TOOL_READ, .subject = "file_path"},
    {"LSP", TOOL_READ, .subject = "filePath"},
    {"NotebookRead", TOOL_READ, .subject = "notebook_path"},
    {"Write", TOOL_WRITE, .subject = "file_path"},
    {"Edit MultiEdit", TOOL_EDIT, .subject = "file_path"},
    {"NotebookEdit", TOOL_EDIT, .subject = "notebook_path"},
    {"Grep", TOOL_GREP, .subject = "path", .glob = "glob"},
    {"Glob", TOOL_FIND, .subject = "path"},
    {"LS", TOOL_LS, .subject = "path"},
    {"Skill", TOOL_SKILL, .subject = "skill"},
    {"PowerShell", TOOL_UNCHECKABLE, .subject = NULL},
    {0},
};

static const struct tool_mapping CODEX_TOOLS[] = {
    {"Bash", TOOL_BASH, .subject = "command"},
    {"apply_patch", TOOL_PATCH, .subject = "command"},
    {"view_image", TOOL_READ, .subject = "path"},
    {0},
};

static const struct tool_mapping GEMINI_TOOLS[] = {
    {"run_shell_command", TOOL_BASH, .subject = "command"},
    {"read_file", TOOL_READ, .subject = "file_path"},
    {"write_file", TOOL_WRITE, .subject = "file_path"},
    {"replace", TOOL_EDIT, .subject = "file_path"},
    {"grep_search search_file_content", TOOL_GREP, .subject = "dir_path", .glob = "include_pattern"},
    {"glob", TOOL_FIND, .subject = "dir_path"},
    {"list_directory", TOOL_LS, .subject = "dir_path"},
    {"activate_skill", TOOL_SKILL, .subject = "name"},
    {"read_many_files", TOOL_UNCHECKABLE, .subject = NULL},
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
     .result_event = "tool.execute.after",
     .result_member = "tool_response",
     .answer_is_flat = true},
    {.id = AGENT_CLAUDE,
     .name = "claude",
     .title = "Claude Code",
     .project_variable = "CLAUDE_PROJECT_DIR",
     .tools = CLAUDE_TOOLS,
     .workdir_member = "workdir",
     .takes_exclusions = true,
     .hook_event = "PreToolUse",
     .result_event = "PostToolUse",
     .result_matcher = "^(?!Bash$)",
     .result_member = "updatedToolOutput",
     .hook_seconds = 600,
     .asking_modes = "default acceptEdits plan",
     .skipping_modes = "default acceptEdits"},
    {.id = AGENT_CODEX,
     .name = "codex",
     .title = "Codex",
     .command_variable = "CODEX_TOOL_CALL_ID",
     .tools = CODEX_TOOLS,
     .workdir_member = "workdir",
     .takes_exclusions = true,
     .hook_event = "PreToolUse",
     .result_event = "PostToolUse",
     .result_matcher = "^[^B]", /* its expressions cannot look ahead */
     .hook_seconds = 600,
     .patches_in_shell = true,
     .change_needs_allow = true},
    {.id = AGENT_GEMINI,
     .name = "gemini",
     .title = "Gemini CLI",
     .project_variable = "GEMINI_PROJECT_DIR",
     .command_variable = "GEMINI_CLI_IN_SHELL",
     .tools = GEMINI_TOOLS,
     .workdir_member = "dir_path",
     .rewrites_paths = true,
     .hook_event = "BeforeTool",
     .result_event = "AfterTool",
     .result_matcher = "^(?!run_shell_command$)",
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
