#include "policy/knowledge/toolchains.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/base/environment.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/knowledge/caches.h"
#include "policy/knowledge/workspace.h"
#include "policy/rules/wildcard.h"

static const struct baseline_entry TREE = {.extent = EXTENT_TREE, .access = ACCESS_READ};
/* What lies beside a `bin` on PATH. */
static const struct baseline_entry PREFIX = {
    .extent = EXTENT_PREFIX,
    .access = ACCESS_READ,
    .parts = "bin sbin lib lib32 lib64 libexec include share conf jmods release pyvenv.cfg ssl conda-meta "
             "Cellar opt boot init.d *-conda-linux-gnu"};
/* What lies beside a `shims` on PATH: the rest of pyenv, rbenv, asdf, mise or their like. */
static const struct baseline_entry MANAGER_ROOT = {
    .extent = EXTENT_PREFIX,
    .access = ACCESS_READ,
    .parts = "shims version versions installs plugins bin lib libexec completions *env.d"};

/* A PATH entry at or below `root` in HOME needs these folders of HOME. */
static const struct {
    const char *root;
    const char *needs;
} MANAGERS[] = {
    {".pyenv", ".pyenv"},
    {".rbenv", ".rbenv"},
    {".nodenv", ".nodenv"},
    {".goenv", ".goenv"},
    {".nvm", ".nvm"},
    {".asdf", ".asdf .asdfrc"},
    {".sdkman", ".sdkman"},
    {".volta", ".volta"},
    {".ghcup", ".ghcup"},
    {".opam", ".opam"},
    {".elan", ".elan"},
    {".dotnet", ".dotnet"},
    {".rvm", ".rvm"},
    {".jenv", ".jenv"},
    {".bun", ".bun/bin .bun/install/global"},
    {".gem", ".gem/ruby"},
    {".local/share/gem", ".local/share/gem/ruby"},
    {".local/share/fnm", ".local/share/fnm"},
    {".cargo", ".cargo/bin .rustup"},
    {".local/share/mise", ".local/share/mise .config/mise/config.toml"},
    {".local/share/pnpm", ".local/share/pnpm"},
    {".yarn", ".yarn/bin .yarn/lib .yarn/package.json .config/yarn/global"},
    {".local/bin", ".local/bin .local/share/pipx .local/pipx"},
};

/* Variables that name a toolchain's whole tree. */
static const char ROOT_VARIABLES[] =
    "RUSTUP_HOME PYENV_ROOT RBENV_ROOT NODENV_ROOT GOENV_ROOT ASDF_DIR NVM_DIR "
    "FNM_DIR VOLTA_HOME SDKMAN_DIR GOROOT JAVA_HOME UV_PYTHON_INSTALL_DIR";

enum { READ_WRITE = ACCESS_READ | ACCESS_WRITE };

/* What tools need in their folders below XDG_DATA_HOME. Nothing that may be written there is ever run. */
static const struct {
    const char *folder;
    const char *variable; /* names another place for it; or NULL */
    unsigned access;
    const char *parts;
} DATA_FOLDERS[] = {
    /* pnpm tries a link there. If that is refused, it takes another store and says nothing. */
    {"pnpm", "PNPM_HOME", READ_WRITE, "_tmp_*"},
    {"pnpm", "PNPM_HOME", ACCESS_READ, "store .tools"},
    {"uv", NULL, READ_WRITE, ""},
    {"uv", NULL, ACCESS_READ, "python tools"},
    /* uvx takes this lock, to look for a tool that is installed. */
    {"uv/tools", "UV_TOOL_DIR", READ_WRITE, ".lock .gitignore .tmp*"},
};

const char TOOL_LINK_FOLDERS[] = ".local/bin bin";

/* HOME, ~/.local, temporary folders and what holds the project have far more in them than tools. */
static bool too_wide(const struct places *places, const char *folder) {
    const char *in_home = path_below(folder, places->home);
    return path_below(places->home, folder) || path_below(places->project, folder) ||
           word_in(folder, "/tmp /var /var/tmp /dev/shm /run") ||
           (in_home && word_in(in_home, ".local .local/share .local/state .config .cache"));
}

/* What the version manager that a folder belongs to needs, or NULL. */
static const char *manager_needs(const struct places *places, const char *folder) {
    const char *in_home = path_below(folder, places->home);
    for (size_t i = 0; in_home && i < COUNT(MANAGERS); i++) {
        if (path_below(in_home, MANAGERS[i].root)) {
            return MANAGERS[i].needs;
        }
    }
    return NULL;
}

static bool add_manager(struct baseline *baseline, struct arena *arena, const char *folder) {
    const char *names = manager_needs(baseline->places, folder);
    for (const char *name; names && (name = next_word(arena, &names));) {
        baseline_add(baseline, arena, baseline->places->home, name, TREE);
    }
    return names != NULL;
}

/* fnm puts links on PATH that lie in /tmp. One that leads into a manager's own folder opens only tools. */
static const char *trusted_folder(const struct places *places, struct arena *arena, const char *name) {
    if (!name || name[0] != '/') {
        return NULL;
    }
    struct path_links links = {0};
    const char *real = path_trace(arena, "/", name, &links);
    for (size_t i = 0; i < links.count; i++) {
        if (path_below(links.names[i], places->project) ||
            (places_are_open_at(places, links.names[i]) && !manager_needs(places, real))) {
            return NULL;
        }
    }
    return !path_below(real, places->project) && !too_wide(places, real) ? real : NULL;
}

/* The entry for the folder that holds one on PATH, or NULL if its programs need nothing there. */
static const struct baseline_entry *entry_beside(struct arena *arena, const char *folder) {
    if (word_in(path_basename(folder), "bin sbin condabin")) {
        /* Go builds from its own sources. */
        return access(path_join(arena, folder, "../pkg/tool"), F_OK) == 0 ? &TREE : &PREFIX;
    }
    return ends_with(folder, "/shims")               ? &MANAGER_ROOT
           : ends_with(folder, "/node_modules/.bin") ? &TREE
                                                     : NULL;
}

static void add_path_entry(struct baseline *baseline, struct arena *arena, const char *name) {
    if (word_in(name, "/bin /sbin /usr/bin /usr/sbin /usr/local/bin /usr/local/sbin")) {
        return;
    }
    const char *folder = trusted_folder(baseline->places, arena, name);
    if (!folder || add_manager(baseline, arena, path_join(arena, "/", name)) ||
        add_manager(baseline, arena, folder)) {
        return;
    }
    const char *prefix = path_parent(arena, folder);
    const struct baseline_entry *beside =
        too_wide(baseline->places, prefix) ? NULL : entry_beside(arena, folder);
    if (beside) {
        baseline_add(baseline, arena, prefix, ".", *beside);
    }
    baseline_add(baseline, arena, folder, ".", TREE);
}

/* The settings and downloads that the project's own cache starts from. */
static void add_downloads(struct baseline *baseline, struct arena *arena, const struct download_cache *cache,
                          const char *const *environment) {
    const char *folder = download_cache_of_user(arena, cache, baseline->places, environment);
    const struct baseline_entry entry = {
        .extent = cache->parts ? EXTENT_PREFIX : EXTENT_TREE, .access = ACCESS_READ, .parts = cache->parts};
    /* Looking for links costs start-up time. */
    bool follows = cache->is_often_linked ||
                   !same_text(folder, download_cache_of_user(arena, cache, baseline->places, NULL));
    if (follows) {
        folder = access(folder, F_OK) == 0 ? trusted_folder(baseline->places, arena, folder) : NULL;
    }
    const char *names =
        cache->settings ? arena_printf(arena, "%s %s", cache->settings, cache->downloads) : cache->downloads;
    for (const char *name; folder && (name = next_word(arena, &names));) {
        if (follows) {
            baseline_add(baseline, arena, folder, name, entry);
        } else {
            baseline_add_real(baseline, arena, path_join(arena, folder, name), entry);
        }
    }
}

static void add_data_folders(struct baseline *baseline, struct arena *arena, const char *const *environment) {
    const char *data = environment_get(environment, "XDG_DATA_HOME");
    data = data && data[0] == '/' ? path_resolve_from(arena, "/", data, baseline->places->project) : NULL;
    data = data ? data : path_join(arena, baseline->places->home, ".local/share");
    for (size_t i = 0; i < COUNT(DATA_FOLDERS); i++) {
        const char *variable = DATA_FOLDERS[i].variable;
        const char *named =
            trusted_folder(baseline->places, arena, variable ? environment_get(environment, variable) : NULL);
        baseline_add_real(baseline, arena, named ? named : path_join(arena, data, DATA_FOLDERS[i].folder),
                          (struct baseline_entry){.extent = EXTENT_PREFIX,
                                                  .access = DATA_FOLDERS[i].access,
                                                  .parts = DATA_FOLDERS[i].parts});
    }
}

void toolchains_add(struct baseline *baseline, struct arena *arena, const char *const *environment) {
    for (size_t i = 0; i < DOWNLOAD_CACHE_COUNT; i++) {
        add_downloads(baseline, arena, &DOWNLOAD_CACHES[i], environment);
    }
    add_data_folders(baseline, arena, environment);
    const char *path = environment_get(environment, "PATH");
    for (const char *entry; path && (entry = next_field(arena, &path, ':'));) {
        add_path_entry(baseline, arena, entry);
    }
    const char *variables = ROOT_VARIABLES;
    for (const char *variable; (variable = next_word(arena, &variables));) {
        const char *root = trusted_folder(baseline->places, arena, environment_get(environment, variable));
        if (root) {
            baseline_add(baseline, arena, root, ".", TREE);
        }
    }
}

const char *toolchains_linked_tool(const struct places *places, struct arena *arena, const char *name) {
    const char *folder = path_parent(arena, name);
    const char *in_home = path_below(folder, places->home);
    in_home = in_home ? in_home : path_below(folder, places->home_as_set);
    if (!in_home || !word_in(in_home, TOOL_LINK_FOLDERS)) {
        return NULL;
    }
    struct path_links links = {0};
    const char *real = path_trace(arena, "/", name, &links);
    for (size_t i = 0; i < links.count; i++) {
        if (places_are_open_at(places, links.names[i])) {
            return NULL;
        }
    }
    struct stat info;
    return stat(real, &info) == 0 && S_ISREG(info.st_mode) && (info.st_mode & S_IXUSR) ? real : NULL;
}

/* If HOME is on another disk, pnpm finds the top of the project's by trying a link in each folder above it.
 */
static bool is_pnpm_seeking_its_disk(const struct places *places, struct arena *arena, const char *real) {
    static const char temporary[] = "_tmp_*_*";
    const char *folder = path_parent(arena, real);
    folder = wildcard_match(temporary, path_basename(folder)) ? path_parent(arena, folder) : folder;
    struct stat home;
    struct stat project;
    return wildcard_match(temporary, path_basename(real)) && path_below(places->project, folder) &&
           stat(places->home, &home) == 0 && stat(places->project, &project) == 0 &&
           home.st_dev != project.st_dev;
}

bool toolchains_need(const struct places *places, struct arena *arena, const char *real, const char *called,
                     unsigned access) {
    return (access == ACCESS_READ && called &&
            same_text(toolchains_linked_tool(places, arena, called), real)) ||
           is_pnpm_seeking_its_disk(places, arena, real) || workspace_needs(places, arena, real, access);
}
