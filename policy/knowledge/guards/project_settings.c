#include "policy/knowledge/guards/project_settings.h"

const char AGENT_COMMAND_KEYS[] =
    "command bash apiKeyHelper awsAuthRefresh awsCredentialExport gcpAuthRefresh otelHeadersHelper "
    "headersHelper discoveryCommand callCommand shell shellPath shellCommandPrefix npmCommand notify";
const char PLUGIN_KEYS[] = "plugin extensions packages";
const char SHARED_SETTING_FOLDERS[] = ".github .config";
const char AGENT_WORKTREE_FOLDERS[] = ".claude/worktrees .gemini/worktrees";

#define CLAUDE_DOCS "code.claude.com/docs/en/"
#define CODEX_PACKAGE "@openai/codex 0.177, the program's strings"
#define GEMINI_PACKAGE "@google/gemini-cli 0.72, bundle/"
#define OPENCODE_PACKAGE "opencode-ai 1.19, the program's strings"
#define PI_DOCS "@earendil-works/pi-coding-agent, docs/security.md"
#define COPILOT_PACKAGE "@github/copilot-sdk 1.0, dist/"
#define CURSOR_NOTES "third parties' notes, such as github.com/vgmartinez/tripcord/wiki/Adapter-Cursor"
#define VSCODE_DOCS "microsoft/vscode-docs, docs/editing/workspaces/workspace-trust.md"
#define LEFTHOOK_DOCS "evilmartians/lefthook, docs/configuration.md"
#define UNCONFIRMED "not checked against its makers' documentation"

/* Skills, commands and subagents count: they can carry shell commands, hooks and permissions. */
const struct project_setting PROJECT_SETTINGS[] = {
    {".claude/settings.json .claude/settings.local.json", GUARD_AGENT_RULES, FORMAT_JSON, AGENT_COMMAND_KEYS,
     CLAUDE_DOCS "claude-directory"},
    {".mcp.json", GUARD_SETTING, FORMAT_JSON, AGENT_COMMAND_KEYS, CLAUDE_DOCS "claude-directory"},
    {".claude/skills .claude/commands .claude/agents .claude/workflows", GUARD_SETTING,
     .source = CLAUDE_DOCS "claude-directory"},
    {".claude/hooks", GUARD_AGENT_RULES, .source = "@anthropic-ai/claude-code 2.1, the program's strings"},
    {".claude/plugins .claude/scheduled_tasks.json .claude/routines .claude/launch.json", GUARD_SETTING,
     .source = "@anthropic-ai/claude-code 2.1, the program's strings; " CLAUDE_DOCS "desktop"},

    {".codex/config.toml", GUARD_AGENT_RULES, FORMAT_LINES, AGENT_COMMAND_KEYS, CODEX_PACKAGE},
    {".codex/hooks.json", GUARD_AGENT_RULES, FORMAT_JSON, AGENT_COMMAND_KEYS, CODEX_PACKAGE},
    {".codex/hooks .codex/rules", GUARD_AGENT_RULES, .source = CODEX_PACKAGE},
    {".codex/skills .codex/agents .agents/skills .agents/plugins", GUARD_SETTING, .source = CODEX_PACKAGE},

    {".gemini/settings.json", GUARD_AGENT_RULES, FORMAT_JSON, AGENT_COMMAND_KEYS, GEMINI_PACKAGE},
    {".gemini/hooks .gemini/policies", GUARD_AGENT_RULES, .source = GEMINI_PACKAGE},
    {".gemini/commands .gemini/skills .gemini/agents .gemini/extensions .gemini/.env .gemini/system.md "
     ".gemini/sandbox*",
     GUARD_SETTING, .source = GEMINI_PACKAGE},

    {"opencode.json opencode.jsonc .opencode/opencode.json*", GUARD_AGENT_RULES, FORMAT_JSON,
     AGENT_COMMAND_KEYS, OPENCODE_PACKAGE},
    {"tui.json tui.jsonc", GUARD_SETTING, FORMAT_JSON, "", OPENCODE_PACKAGE},
    {".opencode/tui.json*", GUARD_SETTING, FORMAT_JSON, "", OPENCODE_PACKAGE},
    {".opencode/plugin .opencode/plugins .opencode/agent .opencode/agents .opencode/mode .opencode/modes",
     GUARD_AGENT_RULES, .source = OPENCODE_PACKAGE},
    {".opencode/tool .opencode/tools .opencode/command .opencode/commands .opencode/skill .opencode/skills "
     ".opencode/package.json .opencode/node_modules",
     GUARD_SETTING, .source = OPENCODE_PACKAGE},

    {".pi/settings.json .pi/mcp.json", GUARD_AGENT_RULES, FORMAT_JSON, AGENT_COMMAND_KEYS, PI_DOCS},
    {".pi/extensions", GUARD_AGENT_RULES, .source = PI_DOCS},
    {".pi/agents .pi/agent", GUARD_AGENT_RULES, .source = "pi-permission-system; see docs/policy.md"},
    {".pi/skills .pi/prompts .pi/npm .pi/git .pi/SYSTEM.md .pi/APPEND_SYSTEM.md", GUARD_SETTING,
     .source = PI_DOCS "; pi-permission-system for npm and git"},

    {".cursor/hooks.json .cursor/cli.json", GUARD_AGENT_RULES, FORMAT_JSON, AGENT_COMMAND_KEYS, CURSOR_NOTES},
    {".cursor/hooks", GUARD_AGENT_RULES, .source = "cursor-hooks 1.1, README.md"},
    {".cursor/mcp.json .cursor/environment.json .cursor/worktrees.json", GUARD_SETTING, FORMAT_JSON,
     "command install start setup-worktree setup-worktree-unix", CURSOR_NOTES},

    {".github/hooks/*.json .github/copilot/settings*.json", GUARD_AGENT_RULES, FORMAT_JSON,
     AGENT_COMMAND_KEYS, COPILOT_PACKAGE},
    {".github/mcp.json", GUARD_SETTING, FORMAT_JSON, AGENT_COMMAND_KEYS, UNCONFIRMED},
    {".github/extensions", GUARD_SETTING, .source = COPILOT_PACKAGE},

    {".vscode/tasks.json", GUARD_SETTING, FORMAT_TASKS, "command script", VSCODE_DOCS},
    {"*.code-workspace", GUARD_SETTING, FORMAT_TASKS, "command script", UNCONFIRMED},
    {".vscode/settings.json", GUARD_SETTING, FORMAT_PATHS, .source = VSCODE_DOCS},
    {".vscode/mcp.json", GUARD_SETTING, FORMAT_JSON, "command", UNCONFIRMED},
    {".zed/settings.json", GUARD_SETTING, FORMAT_JSON, "command path",
     "zed-industries/zed, docs/src/worktree-trust.md"},
    /* Start-up tasks, the run configurations that they start, and file watchers. */
    {".idea/startup.xml .idea/workspace.xml .idea/runConfigurations .idea/watcherTasks.xml", GUARD_SETTING,
     .source =
         "jetbrains.com/help/webstorm/project-security.html; IntelliJ's ProjectStartupSharedConfiguration"},
    {".devcontainer.json .devcontainer/devcontainer.json .devcontainer/*/devcontainer.json", GUARD_SETTING,
     FORMAT_JSON, "initializeCommand", "@devcontainers/cli 0.93, dist/"},
    {".exrc .vimrc .gvimrc", GUARD_SETTING, .source = "Vim 9.0, doc/options.txt, 'exrc'"},
    {".nvim.lua .nvimrc", GUARD_SETTING,
     .source = "Neovim 0.7, doc/starting.txt; 0.9's 'exrc' help, as others quote it"},
    {".dir-locals.el .dir-locals-2.el", GUARD_SETTING, .source = "Emacs 28, etc/NEWS.26"},

    {".envrc", GUARD_SETTING, FORMAT_SHELL, .source = "direnv(1)"},
    {"mise.toml mise.*.toml .mise.toml .mise.*.toml .rtx.toml .rtx.*.toml mise/config*.toml "
     "mise/conf.d/*.toml .mise/config*.toml .mise/conf.d/*.toml .config/mise*.toml .config/mise/*.toml "
     ".config/mise/conf.d/*.toml",
     GUARD_SETTING, FORMAT_LINES, "enter leave cd preinstall postinstall script scripts _.source",
     "the list of config names in mise's source; mise.jdx.dev/hooks.html"},

    {"lefthook.y*ml lefthook.toml lefthook-local.y*ml lefthook-local.toml .lefthook*.y*ml .lefthook*.toml "
     ".config/lefthook*.y*ml .config/lefthook*.toml",
     GUARD_SETTING, FORMAT_LINES, "run files rc", LEFTHOOK_DOCS},
    {"lefthook.json* lefthook-local.json* .lefthook*.json* .config/lefthook*.json*", GUARD_SETTING,
     FORMAT_JSON, "run files rc", LEFTHOOK_DOCS},
    {".lefthook .lefthook-local", GUARD_SETTING, .source = LEFTHOOK_DOCS},
    {".pre-commit-config.yaml", GUARD_SETTING, FORMAT_LINES, "entry",
     "pre-commit 3.0, pre_commit/constants.py"},
    {".lintstagedrc* lint-staged.config.*", GUARD_SETTING, .source = "lint-staged 17, lib/configFiles.js"},
};

const size_t PROJECT_SETTING_COUNT = COUNT(PROJECT_SETTINGS);
