#include "policy/knowledge/toolchains.h"

#include <string.h>
#include <unistd.h>

#include "policy/base/environment.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/knowledge/caches.h"

static const struct baseline_entry TREE = {.extent = EXTENT_TREE, .access = ACCESS_READ, .runnable = true};
static const struct baseline_entry PREFIX = {
    .extent = EXTENT_PREFIX, .access = ACCESS_READ, .runnable = true};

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
    {".local/bin", ".local/bin .local/share/uv/python .local/share/uv/tools .local/share/pipx "
                   ".local/pipx"},
};

/* Variables that name a toolchain's whole tree. */
static const char ROOT_VARIABLES[] = "RUSTUP_HOME PYENV_ROOT NVM_DIR GOROOT JAVA_HOME";

static const char INSTALLED[] =
    "bin sbin lib lib32 lib64 libexec include share conf jmods release pyvenv.cfg "
    "ssl conda-meta Cellar opt x86_64-conda-linux-gnu aarch64-conda-linux-gnu";

bool toolchains_installs(const char *below_prefix) {
    char name[32];
    size_t length = strcspn(below_prefix, "/");
    if (length >= sizeof name) {
        return false;
    }
    *(char *)mempcpy(name, below_prefix, length) = '\0';
    return length == 0 || word_in(name, INSTALLED);
}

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
    if (!word_in(path_basename(folder), "bin sbin condabin") || too_wide(baseline->places, prefix)) {
        baseline_add(baseline, arena, folder, ".", TREE);
        return;
    }
    bool is_go = access(path_join(arena, prefix, "pkg/tool"), F_OK) == 0; /* it builds from its own sources */
    baseline_add(baseline, arena, prefix, ".", is_go ? TREE : PREFIX);
    baseline_add(baseline, arena, folder, ".", TREE);
}

/* The settings and downloads that the project's own cache starts from. */
static void add_downloads(struct baseline *baseline, struct arena *arena, const char *folder,
                          const struct download_cache *cache) {
    const char *real = access(folder, F_OK) == 0 ? trusted_folder(baseline->places, arena, folder) : NULL;
    const char *names =
        cache->settings ? arena_printf(arena, "%s %s", cache->settings, cache->downloads) : cache->downloads;
    for (const char *name; real && (name = next_word(arena, &names));) {
        baseline_add(baseline, arena, real, name,
                     (struct baseline_entry){.extent = EXTENT_TREE, .access = ACCESS_READ});
    }
}

void toolchains_add(struct baseline *baseline, struct arena *arena, const char *const *environment) {
    for (const struct download_cache *cache = DOWNLOAD_CACHES; cache < DOWNLOAD_CACHES + DOWNLOAD_CACHE_COUNT;
         cache++) {
        add_downloads(baseline, arena, download_cache_of_user(arena, cache, baseline->places, environment),
                      cache);
    }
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
