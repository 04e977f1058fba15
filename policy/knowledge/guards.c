#include "policy/knowledge/guards.h"

#include <string.h>
#include <unistd.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/knowledge/git_controls.h"

static const struct guard OWN_FILES = {.action = ACTION_DENY,
                                       .access = ACCESS_WRITE,
                                       .reason =
                                           "permwrap's policy, records and own files cannot be changed"};
static const struct guard SESSIONS = {
    .action = ACTION_DENY, .access = ACCESS_READ | ACCESS_WRITE, .reason = "prompts are answered here"};
static const struct guard RENAME_LOCKS = {.action = ACTION_DENY,
                                          .access = ACCESS_READ,
                                          .reason =
                                              "a lock on it would hold up the renames of other commands"};
static const struct guard CREDENTIALS = {
    .action = ACTION_ASK, .access = ACCESS_READ | ACCESS_WRITE, .reason = "it may hold credentials"};
static const struct guard RUNS_LATER = {.action = ACTION_ASK,
                                        .access = ACCESS_WRITE,
                                        .reason = "it can make code run later, outside the sandbox"};
static const struct guard STEERS_GIT = {.action = ACTION_ASK,
                                        .access = ACCESS_WRITE,
                                        .reason = "it can make git run code later, outside the sandbox"};
static const struct guard STEERS_KERNEL = {
    .action = ACTION_ASK,
    .access = ACCESS_WRITE,
    .reason = "it can make the kernel start or stop processes outside the sandbox"};
static const struct guard ANCHORS_A_RULE = {.action = ACTION_ASK,
                                            .access = ACCESS_WRITE,
                                            .reason = "a rule covers the files that this link leads to"};

/* The lists are separated by spaces. */
static const char HOME_CREDENTIALS[] =
    ".ssh .gnupg .aws .azure .kube .docker/config.json .netrc .git-credentials .npmrc .pypirc .pgpass "
    ".password-store .vault-token .terraform.d/credentials.tfrc.json .gem/credentials .m2/settings.xml "
    ".cargo/credentials .cargo/credentials.toml .local/share/keyrings .local/share/opencode/auth.json "
    ".claude/.credentials.json .claude.json .codex/auth.json .gemini/oauth_creds.json .gemini/.env .mozilla";
static const char CONFIG_CREDENTIALS[] =
    "gh gcloud git/credentials github-copilot op rclone google-chrome chromium";
static const char HOME_START_UP[] =
    ".bashrc .bash_profile .bash_login .bash_logout .bash_aliases .bashrc.d .profile .zshrc .zshenv "
    ".zprofile "
    ".zlogin .zlogout .cshrc .kshrc .xprofile .pam_environment .tmux.conf .vimrc .local/bin bin "
    ".cargo/config .cargo/config.toml .cargo/env .pi .claude .codex .gemini";
static const char CONFIG_START_UP[] = "fish git systemd autostart environment.d direnv opencode nvim";
static const char SYSTEM_START_UP[] = "/etc/profile /etc/profile.d /etc/bash.bashrc /etc/bashrc /etc/zsh "
                                      "/etc/environment /etc/gitconfig /etc/ld.so.preload /etc/crontab "
                                      "/etc/cron.d /var/spool/cron /etc/systemd";
static const char KERNEL_SETTINGS[] = "/proc/sys /sys/kernel /sys/fs/cgroup";
/* These are guarded in every folder, since an agent or direnv may be started in any. */
static const char AGENT_SETTINGS[] =
    ".pi .claude .codex .gemini .opencode .mcp.json .envrc opencode.json opencode.jsonc";
static const char PACKAGE_FOLDERS[] = "node_modules site-packages vendor";

struct builder {
    struct guards *guards;
    struct arena *arena;
};

static void push(const struct builder *builder, struct guard guard, const char *path) {
    guard.path = path;
    guard.length = strlen(path);
    ARENA_PUSH(builder->arena, builder->guards->items, builder->guards->count, guard);
}

static void push_links(const struct builder *builder, struct guard guard, const struct path_links *links,
                       const char *except) {
    guard.exact = true;
    for (size_t i = 0; i < links->count; i++) {
        if (!same_text(links->names[i], except)) {
            push(builder, guard, links->names[i]);
        }
    }
}

/* A name is guarded along with its target and the links between: replacing any changes what is read. */
static void add(const struct builder *builder, struct guard guard, const char *real_base, const char *name) {
    const char *written = path_join(builder->arena, real_base, name);
    struct path_links links = {0};
    const char *real = path_trace(builder->arena, real_base, name, &links);
    push(builder, guard, written);
    push_links(builder, guard, &links, written);
    if (strcmp(real, written) != 0 && strcmp(real, "/dev/null") != 0) {
        push(builder, guard, real);
    }
}

static void add_list(const struct builder *builder, struct guard guard, const char *base, const char *names) {
    for (const char *name; (name = next_word(builder->arena, &names));) {
        if (base) {
            add(builder, guard, base, name);
        } else {
            push(builder, guard, name);
        }
    }
}

/* The longest start of an absolute path that is known to hold no symlink, so that it need not be looked up.
 */
static const char *known_real_part(struct arena *arena, const struct places *places, const char *path) {
    const char *known[] = {places->config_dir, places->state_dir, places->agent_dir};
    for (size_t i = 0; i < COUNT(known); i++) {
        if (path_below(path, known[i])) {
            return known[i];
        }
    }
    const char *folder = places->project;
    while (!path_below(path, folder) && folder[1]) {
        folder = path_parent(arena, folder);
    }
    return folder;
}

static void add_own_files(const struct builder *builder, const char *const *policy_files) {
    const struct places *places = builder->guards->places;
    push(builder, SESSIONS, places->runtime_dir);
    /* An agent may have dropped XDG_RUNTIME_DIR from the environment that its session had. */
    if (!starts_with(places->runtime_dir, "/run/user/")) {
        push(builder, SESSIONS, arena_printf(builder->arena, "/run/user/%u/permwrap", getuid()));
    }
    push(builder, OWN_FILES, places->config_dir);
    push(builder, OWN_FILES, places->state_dir);
    push_links(builder, OWN_FILES, &places->links, NULL);
    struct guard log = OWN_FILES;
    log.rotates = true;
    push(builder, log, places->log_file);
    if (places->link_dir) {
        push(builder, RENAME_LOCKS, places->rename_locks);
        push(builder, OWN_FILES, places->link_dir);
    }
    if (places->asker) {
        add(builder, OWN_FILES, "/", places->asker);
    }
    if (places->watch_asker) {
        add(builder, OWN_FILES, "/", places->watch_asker);
    }
    /* A copy that is built inside the project is the project's to rebuild. */
    if (!path_below(places->program, places->project)) {
        push(builder, OWN_FILES, places->program);
        push(builder, OWN_FILES, path_join(builder->arena, places->program, "../permwrap-bash"));
        push(builder, OWN_FILES, places->lib_dir);
    }
    add_list(builder, OWN_FILES, places->agent_dir, "extensions/pi-permission-system agents");
    add_list(builder, OWN_FILES, places->project, ".pi/extensions/pi-permission-system .pi/agents");
    for (; *policy_files; policy_files++) {
        const char *base = known_real_part(builder->arena, places, *policy_files);
        add(builder, OWN_FILES, base, path_below(*policy_files, base));
    }
}

void guards_build(struct guards *guards, struct arena *arena, const struct places *places,
                  const char *const *policy_files, const struct path_links *anchors) {
    *guards = (struct guards){.places = places};
    const struct builder builder = {guards, arena};
    add_own_files(&builder, policy_files);

    add_list(&builder, CREDENTIALS, places->home, HOME_CREDENTIALS);
    add_list(&builder, CREDENTIALS, places->config_home, CONFIG_CREDENTIALS);
    add(&builder, CREDENTIALS, places->agent_dir, "auth.json");
    add_list(&builder, RUNS_LATER, places->home, HOME_START_UP);
    add_list(&builder, RUNS_LATER, places->config_home, CONFIG_START_UP);
    add_list(&builder, RUNS_LATER, NULL, SYSTEM_START_UP);
    add_list(&builder, STEERS_KERNEL, NULL, KERNEL_SETTINGS);
    push(&builder, RUNS_LATER, places->agent_dir);
    add_list(&builder, RUNS_LATER, places->project, AGENT_SETTINGS);

    struct git_control *controls = NULL;
    size_t count = git_controls(arena, places, &controls);
    for (size_t i = 0; i < count; i++) {
        struct guard guard = STEERS_GIT;
        guard.exact = controls[i].exact;
        add(&builder, guard, controls[i].directory, controls[i].name);
    }
    push_links(&builder, ANCHORS_A_RULE, anchors, NULL);
    add_list(&builder, RUNS_LATER, NULL, AGENT_SETTINGS);
}

static const char *find_component(const char *path, const char *name, size_t length) {
    for (const char *at = path; (at = memmem(at, strlen(at), name, length)); at += length) {
        if ((at == path || at[-1] == '/') && (at[length] == '/' || at[length] == '\0')) {
            return at;
        }
    }
    return NULL;
}

/* Whether the part of a real path that ends at `end` lies where packages are unpacked. */
static bool is_exempt_up_to(const struct places *places, const char *real, const char *end) {
    const char *inside = path_below(real, places->project);
    if (!inside && (path_below(real, places->temp_dir) || path_below(real, places->cache_dir))) {
        return true;
    }
    for (const char *name = PACKAGE_FOLDERS; *name; name += strspn(name, " ")) {
        size_t length = strcspn(name, " ");
        const char *found = find_component(inside ? inside : real, name, length);
        if (found && found < end) {
            return true;
        }
        name += length;
    }
    return false;
}

bool guards_exempt(const struct guards *guards, const char *real) {
    return is_exempt_up_to(guards->places, real, strchr(real, '\0'));
}

static bool covers(const struct guards *guards, const struct guard *guard, const char *real, size_t length,
                   const char *inside) {
    if (guard->path[0] != '/') {
        const char *found = find_component(inside ? inside : real, guard->path, guard->length);
        return found && !is_exempt_up_to(guards->places, real, found);
    }
    if (length < guard->length) {
        return false;
    }
    char next = real[guard->length];
    if ((next && (guard->exact || next != (guard->rotates ? '.' : '/'))) ||
        memcmp(real, guard->path, guard->length) != 0) {
        return false;
    }
    /* A project that lies in a settings folder, as an agent's work trees do, is there to be written. */
    return !(inside && guard->reason == RUNS_LATER.reason &&
             path_below(guards->places->project, guard->path));
}

const struct guard *guards_find(const struct guards *guards, const char *real, unsigned access) {
    size_t length = strlen(real);
    const char *inside = path_below(real, guards->places->project);
    /* Those that deny come first, so the first match is the strictest. */
    for (size_t i = 0; i < guards->count; i++) {
        if ((guards->items[i].access & access) && covers(guards, &guards->items[i], real, length, inside)) {
            return &guards->items[i];
        }
    }
    return NULL;
}
