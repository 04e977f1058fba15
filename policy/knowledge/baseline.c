#include "policy/knowledge/baseline.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/knowledge/git/config_files.h"
#include "policy/knowledge/git/keys.h"
#include "policy/knowledge/toolchains.h"
#include "policy/rules/wildcard.h"

enum { READ_WRITE = ACCESS_READ | ACCESS_WRITE };
enum { MAX_INCLUDE_DEPTH = 3 };
/* Following a symlink costs start-up time, so it is done only for what people keep in a dotfiles folder. */
enum base { AT_ROOT, AT_HOME, AT_CONFIG, AT_HOME_UNLINKED, AT_CONFIG_UNLINKED };

/* The first entry that matches decides, so the quiet ones come before the trees that hold them. */
static const struct {
    enum base base;
    struct baseline_entry entry;
    const char *names;
} FIXED[] = {
    /* Container images keep applications and their settings here. */
    {AT_ROOT,
     {.extent = EXTENT_SHARED, .access = ACCESS_READ},
     "/usr/src /usr/app /usr/local/src /usr/local/app /usr/local/var /usr/local/www"},
    {AT_ROOT, {.extent = EXTENT_PUBLIC, .access = ACCESS_READ}, "/usr/local/etc"},
    {AT_ROOT,
     {.extent = EXTENT_TREE, .access = ACCESS_READ},
     "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /nix/store /gnu/store"},
    {AT_ROOT, {.extent = EXTENT_PUBLIC, .access = ACCESS_READ, .runnable = true}, "/etc /snap"},
    {AT_ROOT,
     {.extent = EXTENT_PUBLIC, .access = ACCESS_READ},
     "/proc /sys /var/lib/dpkg /var/lib/apt/lists /var/lib/rpm /var/lib/sss/mc /var/cache/apt "
     "/var/cache/fontconfig /var/cache/man /run/systemd/resolve /run/systemd/userdb /run/resolvconf "
     "/run/NetworkManager/resolv.conf /run/utmp /mnt/wsl/resolv.conf"},
    {AT_ROOT,
     {.extent = EXTENT_ENTRY, .access = READ_WRITE},
     "/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/ptmx /dev/pts/ptmx "
     "/run/nscd/socket /var/lib/sss/pipes/nss /run/systemd/userdb/io.systemd.DynamicUser "
     "/run/systemd/userdb/io.systemd.Multiplexer /run/systemd/userdb/io.systemd.Home "
     "/run/systemd/userdb/io.systemd.Machine"},
    {AT_ROOT, {.extent = EXTENT_ENTRY, .access = ACCESS_READ}, "/dev /dev/pts /tmp /dev/shm"},
    {AT_HOME, {.extent = EXTENT_TREE, .access = ACCESS_READ}, ".gitignore .gitattributes .inputrc .gdbinit"},
    {AT_HOME_UNLINKED,
     {.extent = EXTENT_TREE, .access = ACCESS_READ},
     ".terminfo .local/lib .local/share/man .local/share/fonts .fonts .cmake/packages .cache/puppeteer "
     ".m2/toolchains.xml"},
    /* Yarn 1 makes these whenever it runs a script. */
    {AT_HOME_UNLINKED, {.extent = EXTENT_PREFIX, .access = ACCESS_WRITE, .parts = ""}, ".yarn .yarn/bin"},
    /* pipx stops if it cannot write its log. */
    {AT_HOME_UNLINKED,
     {.extent = EXTENT_PREFIX, .access = READ_WRITE, .parts = "log logs"},
     ".local/state/pipx .local/pipx"},
    {AT_CONFIG, {.extent = EXTENT_TREE, .access = ACCESS_READ}, "git/ignore git/attributes"},
    {AT_CONFIG_UNLINKED,
     {.extent = EXTENT_TREE, .access = ACCESS_READ},
     "go/telemetry/mode fd/ignore rustfmt ruff ccache fontconfig procps gdb/gdbinit gdb/gdbearlyinit "
     "yarn/link"},
    {AT_ROOT,
     {.extent = EXTENT_ANCESTOR, .access = ACCESS_READ},
     "package.json node_modules tsconfig.json pnpm-workspace.yaml .nvmrc .node-version .python-version "
     ".ruby-version .tool-versions pyproject.toml setup.cfg tox.ini pytest.ini Cargo.toml .cargo/config "
     ".cargo/config.toml rust-toolchain rust-toolchain.toml rustfmt.toml .rustfmt.toml go.work go.mod "
     ".gitignore .ignore .rgignore .fdignore .editorconfig .clang-format .clang-tidy .go-version "
     ".java-version mise.toml .mise.toml clippy.toml .clippy.toml ruff.toml .ruff.toml .flake8 mypy.ini "
     ".mypy.ini .shellcheckrc .prettierrc .prettierrc.json .eslintrc.json .browserslistrc"},
    {AT_HOME,
     {.extent = EXTENT_TREE, .access = READ_WRITE, .quiet = true},
     ".npmrc .yarnrc .yarnrc.yml .netrc .curlrc .wgetrc"},
    {AT_HOME_UNLINKED,
     {.extent = EXTENT_TREE, .access = READ_WRITE, .quiet = true},
     ".wget-hsts .pip .pydistutils.cfg .gdb_history .python_history .node_repl_history .lesshst "
     ".bash_history .sqlite_history .psql_history"},
    {AT_CONFIG, {.extent = EXTENT_TREE, .access = READ_WRITE, .quiet = true}, "pip gdb"},
    {AT_CONFIG_UNLINKED,
     {.extent = EXTENT_TREE, .access = READ_WRITE, .quiet = true},
     "go configstore procps"},
    {AT_ROOT, {.extent = EXTENT_ANCESTOR, .access = ACCESS_READ, .quiet = true}, ".npmrc"},
    {AT_ROOT,
     {.extent = EXTENT_ENTRY, .access = READ_WRITE, .quiet = true},
     "/dev/log /run/systemd/journal/dev-log"},
    {AT_ROOT, {.extent = EXTENT_SHARED, .access = ACCESS_READ, .runnable = true}, "/opt"},
};

static const struct baseline_entry OWN_TREE = {.extent = EXTENT_TREE, .access = READ_WRITE};
static const struct baseline_entry READ_TREE = {.extent = EXTENT_TREE, .access = ACCESS_READ};
static const struct baseline_entry SCRATCH = {.extent = EXTENT_MADE, .access = READ_WRITE, .runnable = true};
/* For probes that no list can name. */
static const struct baseline_entry PROBE = {.path = "", .access = READ_WRITE, .quiet = true};

static void push(struct baseline *baseline, struct arena *arena, const char *path,
                 struct baseline_entry entry) {
    entry.path = path;
    entry.length = strlen(path);
    ARENA_PUSH(arena, baseline->entries, baseline->count, entry);
}

void baseline_add_real(struct baseline *baseline, struct arena *arena, const char *path,
                       struct baseline_entry entry) {
    size_t length = strlen(path);
    for (size_t i = 0; entry.extent == EXTENT_TREE && i < baseline->count; i++) {
        const struct baseline_entry *other = &baseline->entries[i];
        if (other->length == length && other->extent == entry.extent && other->access == entry.access &&
            strcmp(other->path, path) == 0) {
            return;
        }
    }
    push(baseline, arena, path, entry);
}

void baseline_add(struct baseline *baseline, struct arena *arena, const char *real_base, const char *name,
                  struct baseline_entry entry) {
    const char *real = path_resolve_from(arena, real_base, name, baseline->places->project);
    if (real && !path_below(baseline->places->home, real)) {
        baseline_add_real(baseline, arena, real, entry);
    }
}

static void add_fixed(struct baseline *baseline, struct arena *arena) {
    for (size_t i = 0; i < COUNT(FIXED); i++) {
        enum base base = FIXED[i].base;
        const char *folder = base == AT_HOME || base == AT_HOME_UNLINKED ? baseline->places->home
                                                                         : baseline->places->config_home;
        const char *names = FIXED[i].names;
        for (const char *name; (name = next_word(arena, &names));) {
            if (base == AT_HOME || base == AT_CONFIG) {
                baseline_add(baseline, arena, folder, name, FIXED[i].entry);
            } else {
                push(baseline, arena, base == AT_ROOT ? name : path_join(arena, folder, name),
                     FIXED[i].entry);
            }
        }
    }
}

/* git stops if it cannot read a file that its config names. */
static void add_git_config(struct baseline *baseline, struct arena *arena, const char *file, int depth) {
    const struct places *places = baseline->places;
    struct git_settings settings;
    const char *real = access(file, F_OK) == 0 ? path_resolve_from(arena, "/", file, places->project) : NULL;
    /* What the project can write must not name more files. */
    if (!real || path_below(real, places->project) || path_below(places->home, real)) {
        return;
    }
    baseline_add_real(baseline, arena, real,
                      (struct baseline_entry){.extent = EXTENT_ENTRY, .access = ACCESS_READ});
    git_config_read(arena, places, real, &settings);
    for (const struct git_setting *setting = settings.items; setting < settings.items + settings.count;
         setting++) {
        enum git_use use = git_key_use(setting->key);
        const char *base = use == GIT_USE_INCLUDE ? path_parent(arena, file) : NULL;
        const char *named = git_setting_path(arena, places, base, setting->value);
        if (named && use == GIT_USE_INCLUDE && depth < MAX_INCLUDE_DEPTH) {
            add_git_config(baseline, arena, named, depth + 1);
        } else if (named && (use == GIT_USE_READ || use == GIT_USE_HOOKS || use == GIT_USE_TEMPLATES)) {
            baseline_add(baseline, arena, "/", named, READ_TREE);
        }
    }
}

void baseline_build(struct baseline *baseline, struct arena *arena, const struct places *places,
                    const char *const *environment) {
    *baseline = (struct baseline){.places = places};
    add_fixed(baseline, arena);
    /* The first is the system's, which lies in /etc. */
    for (const char *const *file = git_shared_configs(arena, places) + 1; *file; file++) {
        add_git_config(baseline, arena, *file, 0);
    }
    toolchains_add(baseline, arena, environment);
    baseline_add_real(baseline, arena, places->program, READ_TREE);
    baseline_add_real(baseline, arena, places->lib_dir, READ_TREE);
    baseline_add_real(baseline, arena, places->temp_dir, OWN_TREE);
    baseline_add_real(baseline, arena, places->project_cache, OWN_TREE);
    if (places->git_common_dir) {
        baseline_add_real(baseline, arena, places->git_common_dir, OWN_TREE);
        baseline_add_real(baseline, arena, path_join(arena, places->work_tree, ".git"), READ_TREE);
    }
    baseline_add_real(baseline, arena, "/tmp", SCRATCH);
    baseline_add_real(baseline, arena, "/dev/shm", SCRATCH);
}

void baseline_add_login(struct baseline *baseline, struct arena *arena) {
    const char *names =
        ".bash_profile .bash_login .bash_logout .profile .bashrc .bashrc.d .bash_aliases .cargo/env";
    for (const char *name; (name = next_word(arena, &names));) {
        baseline_add(baseline, arena, baseline->places->home, name, READ_TREE);
    }
}

static bool in_ancestor(const struct baseline_entry *entry, const char *real, const char *project) {
    for (size_t i = 0; project[i] && real[i] == project[i]; i++) {
        if (real[i] == '/' && path_below(real + i + 1, entry->path)) {
            return true;
        }
    }
    return false;
}

bool baseline_has_part(const struct baseline_entry *entry, const char *below) {
    char name[NAME_MAX + 1];
    size_t length = strcspn(below, "/");
    if (length >= sizeof name) {
        return false;
    }
    *(char *)mempcpy(name, below, length) = '\0';
    return length == 0 || wildcard_in(name, entry->parts);
}

static bool covers(const struct baseline_entry *entry, const struct places *places, const char *real) {
    if (entry->extent == EXTENT_ANCESTOR) {
        return in_ancestor(entry, real, places->project);
    }
    const char *below = real[1] == entry->path[1] ? path_below(real, entry->path) : NULL;
    if (!below) {
        return false;
    }
    /* A home directory is not made public by lying in a system tree. */
    if (places->home[1] && path_below(real, places->home) && !path_below(entry->path, places->home)) {
        return false;
    }
    if (entry->extent == EXTENT_ENTRY || entry->extent == EXTENT_MADE) {
        return !below[0] == (entry->extent == EXTENT_ENTRY);
    }
    return entry->extent != EXTENT_PREFIX || baseline_has_part(entry, below);
}

static bool is_probe(const struct baseline *baseline, const char *real, unsigned access) {
    if (starts_with(real, "/tmp/hsperfdata_")) {
        return true; /* Java ignores TMPDIR */
    }
    if (access == ACCESS_READ) {
        return path_below(baseline->places->project, real) != NULL; /* listing a folder above the project */
    }
    const struct baseline_entry *readable =
        strstr(real, "/__pycache__") ? baseline_find(baseline, real, ACCESS_READ) : NULL;
    return readable && readable->access == ACCESS_READ;
}

const struct baseline_entry *baseline_find(const struct baseline *baseline, const char *real,
                                           unsigned access) {
    if (path_below(real, baseline->places->project)) {
        return NULL;
    }
    const struct baseline_entry *found = NULL;
    /* A toolchain or a repository that lies in a shared tree is as open as it would be anywhere else. */
    for (size_t i = 0;
         (!found || found->extent == EXTENT_SHARED || found->extent == EXTENT_MADE) && i < baseline->count;
         i++) {
        const struct baseline_entry *entry = &baseline->entries[i];
        if ((entry->access & access) && (!found || (entry->length > found->length && !entry->quiet)) &&
            covers(entry, baseline->places, real)) {
            found = entry;
        }
    }
    return (!found || found->extent == EXTENT_MADE) && is_probe(baseline, real, access) ? &PROBE : found;
}

bool baseline_shows_of_any_process(const char *real) {
    static const char public_files[] = "task stat statm status cmdline comm cgroup limits loginuid sessionid "
                                       "wchan schedstat oom_score oom_score_adj oom_adj cpuset";
    const char *rest = strchrnul(real + strlen("/proc/"), '/');
    if (starts_with(rest, "/task/")) {
        rest = strchrnul(rest + strlen("/task/"), '/');
    }
    return !rest[0] || word_in(rest + 1, public_files);
}

bool baseline_lists_descriptors(const char *real) {
    return path_proc_pid(real) && strcmp(strchrnul(real + strlen("/proc/"), '/'), "/fd") == 0;
}

const char *baseline_describe(const struct baseline_entry *entry) {
    static const char *const words[] = {
        [EXTENT_TREE] = "and all below",
        [EXTENT_ENTRY] = "itself",
        [EXTENT_PUBLIC] = "where world-readable",
        [EXTENT_SHARED] = "where world-readable, under floating patterns",
        [EXTENT_PREFIX] = "the folders that hold what is installed",
        [EXTENT_MADE] = "new entries and what the run made",
        [EXTENT_ANCESTOR] = "in folders above the project",
    };
    return words[entry->extent];
}
