#include "policy/knowledge/guards/user_files.h"

#include <stdlib.h>
#include <string.h>

#include "policy/base/path.h"
#include "policy/base/text.h"

/* The lists are separated by spaces. */
static const char HOME_CREDENTIALS[] =
    ".ssh .gnupg .aws .azure .kube .docker/config.json .netrc .git-credentials .npmrc .pypirc .pgpass "
    ".password-store .vault-token .terraform.d/credentials.tfrc.json .gem/credentials .m2/settings.xml "
    ".cargo/credentials .cargo/credentials.toml .local/share/keyrings .claude.json .claude.json.backup "
    ".mozilla";
static const char CONFIG_CREDENTIALS[] =
    "anthropic gh gcloud git/credentials github-copilot op rclone google-chrome chromium";
static const char HOME_START_UP[] =
    ".bashrc .bash_profile .bash_login .bash_logout .bash_aliases .bashrc.d .profile .zshrc .zshenv "
    ".zprofile "
    ".zlogin .zlogout .cshrc .kshrc .xprofile .pam_environment .tmux.conf .vimrc .local/bin bin "
    ".cargo/config .cargo/config.toml .cargo/env .pi .opencode .cursor .agents .huskyrc";
static const char CONFIG_START_UP[] =
    "fish git systemd autostart environment.d direnv opencode nvim tmux mise "
    "husky zed Code/User Cursor/User";
static const char SYSTEM_START_UP[] =
    "/etc/profile /etc/profile.d /etc/bash.bashrc /etc/bashrc /etc/zsh /etc/environment /etc/gitconfig "
    "/etc/ld.so.preload /etc/crontab /etc/cron.d /var/spool/cron /etc/systemd /etc/claude-code /etc/codex "
    "/etc/gemini-cli /etc/opencode /etc/cursor";
static const char KERNEL_SETTINGS[] = "/proc/sys /sys/kernel /sys/fs/cgroup";

/*
 * Each agent's own folder: all of it is guarded against writes, in its usual place and where the variable
 * says. The names are from the programs of Claude Code 2.1, Codex 0.177, Gemini CLI 0.72 and OpenCode 1.19.
 */
static const struct agent_folder {
    const char *usual; /* in HOME */
    const char *variable;
    const char *below; /* the folder's name in the one that the variable gives */
    const char *logins;
} AGENT_FOLDERS[] = {
    {".claude", "CLAUDE_CONFIG_DIR", "", ".credentials.json .claude.json .claude.json.backup backups"},
    {".codex", "CODEX_HOME", "", "auth.json .credentials.json secrets .env"},
    {".gemini", "GEMINI_CLI_HOME", ".gemini",
     "oauth_creds.json gemini-credentials.json mcp-oauth-tokens.json a2a-oauth-tokens.json .env"},
    {".local/share/opencode", "XDG_DATA_HOME", "opencode", "auth.json mcp-auth.json"},
    {".cache/opencode", "XDG_CACHE_HOME", "opencode", NULL}, /* plugins are installed here */
    {".copilot", "COPILOT_HOME", "", NULL},
};
static const char PI_LOGINS[] = "auth.json mcp-auth.json";

/* Variables that name a file or a folder, and the guarded names in it: "." for all of it. */
static const struct moved_path {
    const char *variables;
    enum guard_kind kind;
    const char *names;
} MOVED_PATHS[] = {
    {"ANTHROPIC_CONFIG_DIR CLAUDE_CODE_HOST_CREDS_FILE CLAUDE_SESSION_INGRESS_TOKEN_FILE GH_CONFIG_DIR",
     GUARD_CREDENTIALS, "."},
    {"CLAUDE_SECURESTORAGE_CONFIG_DIR", GUARD_CREDENTIALS, ".credentials.json"},
    {"DOCKER_CONFIG", GUARD_CREDENTIALS, "config.json"},
    {"XDG_DATA_HOME", GUARD_CREDENTIALS, "keyrings"},
    {"CLAUDE_CODE_PLUGIN_CACHE_DIR CLAUDE_CODE_MANAGED_SETTINGS_PATH CLAUDE_ENV_FILE OPENCODE_CONFIG "
     "OPENCODE_CONFIG_DIR OPENCODE_TUI_CONFIG GEMINI_CLI_SYSTEM_SETTINGS_PATH "
     "GEMINI_CLI_SYSTEM_DEFAULTS_PATH "
     "GEMINI_CLI_TRUSTED_FOLDERS_PATH MISE_CONFIG_DIR",
     GUARD_START_UP, "."},
    {"ZDOTDIR", GUARD_START_UP, ".zshrc .zshenv .zprofile .zlogin .zlogout"},
};

/* NULL if the variable is not set. */
static const char *moved_to(struct arena *arena, const struct places *places, const char *variable) {
    const char *value = getenv(variable);
    if (!value || !value[0]) {
        return NULL;
    }
    return starts_with(value, "~/") ? path_join(arena, places->home, value + 2)
                                    : path_join(arena, places->cwd, value);
}

static const char *moved_agent_folder(struct arena *arena, const struct places *places,
                                      const struct agent_folder *agent) {
    const char *moved = moved_to(arena, places, agent->variable);
    return moved ? path_join(arena, moved, agent->below) : NULL;
}

/* `folder` is absolute, or relative to the real `base`. */
static void add_in_folder(struct guards *guards, struct arena *arena, enum guard_kind kind, const char *base,
                          const char *folder, const char *names) {
    struct path_links links = {0};
    const char *real = path_trace(arena, base, folder, &links);
    for (size_t i = 0; i < links.count; i++) {
        guards_add(guards, GUARD_START_UP, GUARD_ENTRY, links.names[i]);
    }
    guards_add_list(guards, kind, real, names);
}

static void add_moved(struct guards *guards, struct arena *arena, enum guard_kind kind) {
    for (const struct moved_path *row = MOVED_PATHS; row < MOVED_PATHS + COUNT(MOVED_PATHS); row++) {
        const char *variables = row->kind == kind ? row->variables : NULL;
        for (const char *variable; (variable = next_word(arena, &variables));) {
            const char *path = moved_to(arena, guards_places(guards), variable);
            if (path) {
                add_in_folder(guards, arena, kind, "/", path, row->names);
            }
        }
    }
}

void user_files_guard_credentials(struct guards *guards) {
    struct arena arena = {0};
    const struct places *places = guards_places(guards);
    guards_add_list(guards, GUARD_CREDENTIALS, places->home, HOME_CREDENTIALS);
    guards_add_list(guards, GUARD_CREDENTIALS, places->config_home, CONFIG_CREDENTIALS);
    guards_add_list(guards, GUARD_CREDENTIALS, places->agent_dir, PI_LOGINS);
    if (strcmp(places->agent_dir, path_join(&arena, places->home, ".pi/agent")) != 0) {
        add_in_folder(guards, &arena, GUARD_CREDENTIALS, places->home, ".pi/agent", PI_LOGINS);
    }
    for (const struct agent_folder *agent = AGENT_FOLDERS; agent < AGENT_FOLDERS + COUNT(AGENT_FOLDERS);
         agent++) {
        const char *folders[] = {agent->usual, moved_agent_folder(&arena, places, agent)};
        for (size_t i = 0; agent->logins && i < COUNT(folders) && folders[i]; i++) {
            add_in_folder(guards, &arena, GUARD_CREDENTIALS, places->home, folders[i], agent->logins);
        }
    }
    add_moved(guards, &arena, GUARD_CREDENTIALS);
    arena_free(&arena);
}

const char *user_files_agent_folder(struct arena *arena, const struct places *places, const char *usual) {
    const char *moved = NULL;
    for (size_t i = 0; i < COUNT(AGENT_FOLDERS) && !moved; i++) {
        moved = strcmp(AGENT_FOLDERS[i].usual, usual) == 0
                    ? moved_agent_folder(arena, places, &AGENT_FOLDERS[i])
                    : NULL;
    }
    return moved ? moved : path_join(arena, places->home, usual);
}

const char *const *user_files_logins(struct arena *arena, const struct places *places, const char *usual) {
    const char **logins = NULL;
    size_t count = 0;
    for (size_t i = 0; i <= COUNT(AGENT_FOLDERS); i++) {
        const bool is_pi = i == COUNT(AGENT_FOLDERS);
        if (usual && (is_pi || strcmp(AGENT_FOLDERS[i].usual, usual) != 0)) {
            continue;
        }
        const char *folder =
            is_pi ? places->agent_dir : user_files_agent_folder(arena, places, AGENT_FOLDERS[i].usual);
        const char *names = is_pi ? PI_LOGINS : AGENT_FOLDERS[i].logins;
        for (const char *name; (name = next_word(arena, &names));) {
            ARENA_PUSH(arena, logins, count, path_join(arena, folder, name));
        }
    }
    ARENA_PUSH(arena, logins, count, NULL);
    return logins;
}

const char *const *user_files_agent_folders(struct arena *arena, const struct places *places) {
    const char **folders = arena_alloc(arena, (2 * COUNT(AGENT_FOLDERS) + 2) * sizeof *folders);
    size_t count = 0;
    folders[count++] = places->agent_dir;
    for (size_t i = 0; i < COUNT(AGENT_FOLDERS); i++) {
        folders[count++] = path_join(arena, places->home, AGENT_FOLDERS[i].usual);
        folders[count] = moved_agent_folder(arena, places, &AGENT_FOLDERS[i]);
        count += folders[count] != NULL;
    }
    return folders;
}

void user_files_guard_start_up(struct guards *guards) {
    struct arena arena = {0};
    const struct places *places = guards_places(guards);
    guards_add_list(guards, GUARD_START_UP, places->home, HOME_START_UP);
    guards_add_list(guards, GUARD_START_UP, places->config_home, CONFIG_START_UP);
    guards_add_list(guards, GUARD_START_UP, NULL, SYSTEM_START_UP);
    guards_add_list(guards, GUARD_KERNEL, NULL, KERNEL_SETTINGS);
    for (const char *const *folder = user_files_agent_folders(&arena, places); *folder; folder++) {
        const char *in_home = path_below(*folder, places->home);
        guards_add_resolved(guards, GUARD_START_UP, GUARD_TREE, places->home, in_home ? in_home : *folder);
    }
    add_moved(guards, &arena, GUARD_START_UP);
    arena_free(&arena);
}
