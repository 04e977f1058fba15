/*
 * From the packages and runs of Claude Code 2.1, Codex 0.177, Gemini CLI 0.72, OpenCode 1.19 and Pi 1.11, and
 * the documentation that the last and Gemini ship.
 */
#include "policy/knowledge/profiles/profiles.h"

#define ANTHROPIC_HOSTS "api.anthropic.com platform.claude.com console.anthropic.com claude.ai claude.com"
#define OPENAI_HOSTS "api.openai.com *.api.openai.com auth.openai.com chatgpt.com"
#define GOOGLE_HOSTS                                                                                         \
    "generativelanguage.googleapis.com cloudcode-pa.googleapis.com oauth2.googleapis.com "                   \
    "aiplatform.googleapis.com aiplatform.*.rep.googleapis.com"
/* Hosts that serve models and nothing that a stranger could collect a request from without a key. */
#define PROVIDER_HOSTS                                                                                       \
    ANTHROPIC_HOSTS                                                                                          \
    " " OPENAI_HOSTS " " GOOGLE_HOSTS " "                                                                    \
    "openrouter.ai ai-gateway.vercel.sh opencode.ai router.huggingface.co api.fireworks.ai "                 \
    "api.githubcopilot.com api.*.githubcopilot.com api.mistral.ai api.together.ai api.groq.com api.x.ai "    \
    "auth.x.ai api.cerebras.ai api.deepseek.com api.moonshot.ai api.moonshot.cn api.kimi.com auth.kimi.com " \
    "api.minimax.io api.minimaxi.com api.z.ai open.bigmodel.cn integrate.api.nvidia.com"
#define PROVIDER_LOGINS "claude.ai claude.com platform.claude.com auth.openai.com accounts.google.com"
/* A keyring is tried before a file. */
#define COMMON_PROBES "%r/bus /run/dbus/system_bus_socket"

static const struct profile_folder CLAUDE_FOLDERS[] = {
    {".claude", "CLAUDE_CONFIG_DIR", "", .reads = "*",
     .writes = ".credentials.json* settings.json.tmp.* *.lock projects sessions history.jsonl* todos tasks "
               "teams plans debug "
               "statsig telemetry cache *-cache *-cache.json* file-history backups ide logs state "
               "usage-data plugins/store .last-* .update.lock .deep-link-*",
     .makes = "shell-snapshots", .tidies = "shell-snapshots session-env",
     .shared = "shell-snapshots session-env skills plugins hooks", .settings = "settings.json"},
    {".", "CLAUDE_CONFIG_DIR", "", .reads = ".claude.json*",
     .writes = ".claude.json.lock .claude.json.tmp.* .claude.json.backup*", .settings = ".claude.json"},
    {".cache", "XDG_CACHE_HOME", "", .writes = "claude-cli-nodejs"},
    {".config", "XDG_CONFIG_HOME", "", .reads = "anthropic"},
    {".local/state", "XDG_STATE_HOME", "", .writes = "claude"},
    {"/tmp", "XDG_RUNTIME_DIR", "", .reads = "cc-socks*", .makes = "cc-socks*", .probes = "cc-socks*"},
    {"%t", "CLAUDE_CODE_TMPDIR", "", .writes = "claude-*", .shared = "claude-%u"},
    {0},
};

static const struct profile_keys CLAUDE_KEYS[] = {
    {".claude.json", .harmless = "*",
     /* By exact names, since it also caches whatever keys its server sends. */
     .except =
         "mcpServers.* projects.*.mcpServers.* *.*abledMcpjsonServers *.*abledMcpServers "
         "*enableAllProjectMcpServers *.allowedTools *.hasTrustDialogAccepted *.hasTrustDialogHooksAccepted "
         "*.hasClaudeMdExternalIncludesApproved bypassPermissionsModeAccepted env.* hooks.* permissions.* "
         "apiKeyHelper",
     .trust = "projects.*.hasTrustDialogAccepted"},
    {"settings.json",
     .harmless = "$schema model theme effortLevel alwaysThinkingEnabled fastMode outputStyle language "
                 "editorMode verbose "
                 "tui viewMode autoCompactEnabled spinnerTipsEnabled showTurnDuration preferredNotifChannel "
                 "prefersReducedMotion feedbackSurveyState.*"},
    {0},
};

static const struct profile_folder CODEX_FOLDERS[] = {
    {".codex", "CODEX_HOME", "", .reads = "*",
     .writes =
         "auth.json* .credentials.json* secrets sessions archived_sessions log history.jsonl "
         "session_index.jsonl *.sqlite* version.json models_cache.json installation_id cache tmp .tmp?* "
         "skills/.system tui-* *_usage.json editor memories *.lock *-locks .*_migration",
     .probes = ".tmp", .shared = "tmp/arg0 skills", .settings = "config.toml"},
    {".agents", .reads = "*", .shared = "skills"},
    {0},
};

static const struct profile_keys CODEX_KEYS[] = {
    {"config.toml",
     .harmless =
         "model model_reasoning_effort plan_mode_reasoning_effort personality service_tier notice.* tui.*",
     .trust = "projects.*.trust_level"},
    {0},
};

static const struct profile_helper CODEX_HELPERS[] = {
    /* It fetches a catalogue of plugins, which a later launch would offer to run. */
    {"git", .argument = "https://github.com/openai/plugins*"},
    {0},
};

/* Its own sandbox cannot start in ours. A snapshot of the shell would keep the proxy of a run that has ended.
 */
static const char *const CODEX_ARGUMENTS[] = {
    "-c", "sandbox_mode=\"danger-full-access\"", "-c", "features.shell_snapshot=false",
    "-c", "check_for_update_on_startup=false",   NULL};

/*
 * The session knows its hook by the text, so that need not hold permwrap's path. Codex trusts a hook by the
 * SHA-256 of {"event_name", "hooks": [{"async", "command", "timeout", "type"}], "matcher"}, without spaces.
 */
#define CODEX_HOOK                                                                                           \
    "hooks=[{type=\"command\",command=\"permwrap hook codex --timeout 3600 || exit 2\",timeout=3600}]"
static const char *const CODEX_HOOK_ARGUMENTS[] = {
    "-c",
    ("hooks={PreToolUse=[{matcher=\".*\"," CODEX_HOOK "}],"
     "PostToolUse=[{matcher=\"^[^B]\"," CODEX_HOOK "}],"
     "state={\"/<session-flags>/config.toml:post_tool_use:0:0\"={trusted_hash="
     "\"sha256:567fd05c1070f41d3291983913ccb7d2f4938e2a04e30b668701b6939f1db8a3\"},"
     "\"/<session-flags>/config.toml:pre_tool_use:0:0\"={trusted_hash="
     "\"sha256:0feb95387726385a8399f5998a1ce9e7c78b02cf0cf6c61caae6cff5ed414ce7\"}}}"),
    NULL};

static const struct profile_folder GEMINI_FOLDERS[] = {
    {".gemini", "GEMINI_CLI_HOME", ".gemini", .reads = "*",
     .writes = "oauth_creds.json gemini-credentials.json google_accounts.json *-oauth-tokens.json "
               "installation_id state.json* projects.json* history tmp *.lock *.tmp *.tmp.* GEMINI.md",
     .shared = "skills extensions hooks", .settings = "settings.json trustedFolders.json"},
    {".agents", .reads = "*", .shared = "skills"},
    {0},
};

static const struct profile_keys GEMINI_KEYS[] = {
    {"settings.json",
     .harmless = "ui.* model.name security.auth.selectedType general.vimMode general.sessionRetention.* "
                 "ide.hasSeenNudge privacy.*"},
    {"trustedFolders.json", .trust = "*"},
    {0},
};

static const struct profile_folder OPENCODE_FOLDERS[] = {
    {".config/opencode", "XDG_CONFIG_HOME", "opencode", .reads = "*", .writes = ".gitignore",
     .shared = "skill skills", .settings = "opencode.json opencode.jsonc config.json"},
    {".local/share/opencode", "XDG_DATA_HOME", "opencode", .reads = "*",
     .writes = "auth.json* mcp-auth.json* *.db* log storage snapshot tool-output plans repos",
     .shared = "tool-output bin"},
    {".local/state/opencode", "XDG_STATE_HOME", "opencode", .writes = "*"},
    {".cache/opencode", "XDG_CACHE_HOME", "opencode", .reads = "*", .writes = "models*.json* version",
     .shared = "bin packages"},
    {".local/share", "XDG_DATA_HOME", "", .writes = "opentui"},
    {"%p", .settings = "opencode.json opencode.jsonc"}, /* it adds "$schema" to each that it reads */
    {".", .probes = ".bun", .reads = ".opencode .agents .claude/CLAUDE.md .claude/skills"},
    {0},
};

static const struct profile_keys OPENCODE_KEYS[] = {
    {"*", .harmless = "$schema theme model small_model"},
    {0},
};

static const struct profile_helper OPENCODE_HELPERS[] = {
    /* It keeps a repository of its own, to take its edits back. */
    {"git",
     "*/opencode/snapshot/*",
     {".local/share/opencode", "XDG_DATA_HOME", "opencode", .writes = "snapshot"},
     "GIT_CONFIG_PARAMETERS='add.ignoreErrors=true'" /* a protected file stays out of it */},
    {0},
};

static const struct profile_folder PI_FOLDERS[] = {
    {".pi/agent", "PI_CODING_AGENT_DIR", "", .reads = "*",
     .writes = "auth.json* mcp-auth.json* sessions *.lock *.log models-store.json* cache", .probes = "bin",
     .shared = "bin skills", .settings = "settings.json trust.json"},
    {".agents", .reads = "*", .shared = "skills"},
    {0},
};

static const struct profile_keys PI_KEYS[] = {
    {"settings.json",
     .harmless =
         "lastChangelogVersion defaultProvider defaultModel defaultThinkingLevel modelThinkingLevels.* "
         "enabledModels* hideThinkingBlock notices.* steeringMode followUpMode doubleEscapeAction "
         "treeFilterMode "
         "compaction.* theme quietStartup tuiMode fullscreen* editorPaddingX outputPad "
         "autocompleteMaxVisible "
         "showHardwareCursor terminal.* images.* markdown.* transport retry.* collapseChangelog "
         "enableAnalytics "
         "warnings.*"},
    {"trust.json", .trust = "*"},
    {0},
};

static const struct profile PROFILES[AGENT_COUNT] = {
    [AGENT_CLAUDE] =
        {
            .packages = "*/@anthropic-ai/claude-code/cli.js */@anthropic-ai/claude-code*/claude* "
                        "*/share/claude/versions/*",
            .folders = CLAUDE_FOLDERS,
            .keys = CLAUDE_KEYS,
            .own_shells = "sh",
            .project_settings = ".claude/settings.json .claude/settings.local.json .claude/skills "
                                ".claude/agents .claude/commands .mcp.json",
            .probes = COMMON_PROBES
            " ~/.local/share/applications* ~/.claude/plugins/*.lock ~/.bashrc ~/.zshrc %c/fish/config.fish",
            .reads_again = true,
            .hosts = ANTHROPIC_HOSTS " mcp-proxy.anthropic.com",
            .host_variables = "ANTHROPIC_BASE_URL ANTHROPIC_BEDROCK_BASE_URL ANTHROPIC_VERTEX_BASE_URL "
                              "ANTHROPIC_FOUNDRY_BASE_URL",
            .quiet_hosts = "*.datadoghq.com *-datadoghq.com *.sentry.io statsig.anthropic.com "
                           "downloads.claude.ai storage.googleapis.com raw.githubusercontent.com",
            .login_hosts = "claude.ai claude.com platform.claude.com console.anthropic.com",
            .variables = "DISABLE_AUTOUPDATER=1 CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1",
        },
    [AGENT_CODEX] =
        {
            .packages = "*/@openai/codex/bin/codex.js */@openai/codex*/vendor/*/codex",
            .folders = CODEX_FOLDERS,
            .keys = CODEX_KEYS,
            .absent = "lsb_release", /* thrice at each start; it then reads /etc/os-release itself */
            .project_settings = ".codex",
            .probes = COMMON_PROBES,
            .hosts = OPENAI_HOSTS,
            .host_variables = "OPENAI_BASE_URL",
            .quiet_hosts = "ab.chatgpt.com *.sentry.io api.github.com raw.githubusercontent.com",
            .login_hosts = "auth.openai.com",
            .variables = "BROWSER=xdg-open", /* else it starts the browser itself */
            .helpers = CODEX_HELPERS,
            .arguments = CODEX_ARGUMENTS,
            .hook_arguments = CODEX_HOOK_ARGUMENTS,
        },
    [AGENT_GEMINI] =
        {
            .packages = "*/@google/gemini-cli/bundle/gemini.js */@google/gemini-cli/dist/index.js",
            .folders = GEMINI_FOLDERS,
            .keys = GEMINI_KEYS,
            .own_shells = "sh",
            .project_settings = ".gemini",
            .probes = COMMON_PROBES " */.env" /* it loads the nearest as it starts */,
            .hosts = GOOGLE_HOSTS " www.googleapis.com",
            .host_variables = "GOOGLE_GEMINI_BASE_URL GOOGLE_VERTEX_BASE_URL CODE_ASSIST_ENDPOINT",
            .quiet_hosts = "play.googleapis.com registry.npmjs.org",
            .login_hosts = "accounts.google.com",
        },
    [AGENT_OPENCODE] =
        {
            .packages = "*/opencode-ai/bin/*opencode* */opencode-linux-*/bin/opencode",
            .folders = OPENCODE_FOLDERS,
            .keys = OPENCODE_KEYS,
            .helpers = OPENCODE_HELPERS,
            .probes = COMMON_PROBES,
            .indexes_project = true,
            .hosts = PROVIDER_HOSTS " api.opencode.ai models.opencode.ai models.dev",
            .quiet_hosts = "registry.npmjs.org github.com *.githubusercontent.com",
            .login_hosts = PROVIDER_LOGINS " opencode.ai",
            .variables = "OPENCODE_DISABLE_AUTOUPDATE=1",
        },
    [AGENT_PI] =
        {
            .packages = "*/pi-coding-agent/dist/*cli.js",
            .folders = PI_FOLDERS,
            .keys = PI_KEYS,
            .project_settings = ".pi",
            .probes = COMMON_PROBES,
            .hosts = PROVIDER_HOSTS " pi.dev radius.pi.dev github.com api.github.com",
            .quiet_hosts = "registry.npmjs.org *.githubusercontent.com",
            .login_hosts = PROVIDER_LOGINS,
        },
};

const struct profile *profile_of(const struct agent *agent) {
    return &PROFILES[agent->id];
}

const struct profile_folder EDITOR_FOLDERS[] = {
    {".", .reads = ".vimrc .vim .exrc .viminfo .nanorc .nano .emacs .emacs.d .selected_editor"},
    {".config", "XDG_CONFIG_HOME", "", .reads = "vim nvim nano emacs helix micro kak"},
    {".local/share", "XDG_DATA_HOME", "", .reads = "nvim", .writes = "nano"},
    {".local/state", "XDG_STATE_HOME", "", .reads = "nvim",
     .writes = "nvim/swap nvim/undo nvim/backup nvim/log"},
    {".cache", "XDG_CACHE_HOME", "", .reads = "nvim helix"},
    {0},
};

const char LINKED_BY_USERS[] = "CLAUDE.md AGENTS.md GEMINI.md agents commands rules prompts themes skill "
                               "skills hooks plugins extensions";
const char USUAL_EDITORS[] = "vi vim nvim nano editor sensible-editor";
const char EMBEDDED_TOOLS[] = "rg grep ugrep bfs find apply_patch applypatch codex-linux-sandbox";
const char SEARCH_PROGRAMS[] = "rg fd fdfind grep ugrep";
const char SURVEY_PROGRAMS[] =
    "lspci clinfo xdpyinfo xrandr nvidia-smi lsb_release gsettings gh tmux xdg-mime xdg-settings";
const char GIT_SURVEYS[] = "status diff ls-files log show rev-parse";
const char BROWSER_OPENERS[] = "xdg-open sensible-browser x-www-browser wslview";
