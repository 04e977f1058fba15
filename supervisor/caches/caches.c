#include "supervisor/caches/caches.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/argv.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/confine/toolchains.h"
#include "policy/judge/judge.h"
#include "supervisor/caches/mirror.h"

static const char CARGO_FOLDER[] = "cargo";
static const char GO_MODULES_FOLDER[] = "go/pkg/mod";

const struct cache CACHES[] = {
    {"XDG_CACHE_HOME", ".", false},
    {"npm_config_cache", "npm", false},
    {"CARGO_HOME", CARGO_FOLDER, false},
    {"GOPATH", "go", false},
    {"GOMODCACHE", GO_MODULES_FOLDER, false},
    {"GRADLE_USER_HOME", "gradle", false},
    {"BUN_INSTALL_CACHE_DIR", "bun", false},
    {"NPM_CONFIG_CACHE", "npm", true},
    {"GOCACHE", "go-build", true},
    {"PIP_CACHE_DIR", "pip", true},
    {"UV_CACHE_DIR", "uv", true},
    {"CCACHE_DIR", "ccache", true},
    {"YARN_CACHE_FOLDER", "yarn", true},
    {0},
};

struct filling {
    const struct policy *policy;
    const struct baseline *baseline;
    struct arena *arena;
};

static bool may_read(const void *context, struct arena *arena, const char *real) {
    const struct filling *filling = context;
    const struct baseline_entry *entry = baseline_find(filling->baseline, real, ACCESS_READ);
    if (!entry || entry->quiet || entry->extent != EXTENT_TREE) {
        return false;
    }
    const struct judge judge = {.policy = filling->policy, .lookups = &DISK_LOOKUPS, .arena = arena};
    struct ruling ruling = RULING_EMPTY;
    judge_file(&judge, &(struct file_request){.real = real, .access = ACCESS_READ, .baseline = true},
               &ruling);
    return ruling.deciding.action == ACTION_ALLOW;
}

static const char *in_own_cache(const struct filling *filling, const char *folder, const char *name) {
    return arena_printf(filling->arena, "%s/%s/%s", filling->baseline->places->project_cache, folder, name);
}

static void mirror_each(const struct filling *filling, const char *shared, const char *own,
                        const char *names) {
    for (const char *name; (name = next_word(filling->arena, &names));) {
        mirror_update(
            &(struct mirror){.source = path_resolve(filling->arena, path_join(filling->arena, shared, name)),
                             .copy = in_own_cache(filling, own, name),
                             .may_read = may_read,
                             .context = filling});
    }
}

static void fill_cargo(const struct filling *filling) {
    struct arena *arena = filling->arena;
    const struct places *places = filling->baseline->places;
    const char *home = toolchains_cargo_home(arena, places, as_constant(environ));
    mirror_each(filling, home, CARGO_FOLDER, CARGO_DOWNLOADS);
    /* cargo reads .cargo in every folder above the project by itself, and would add up what it read twice. */
    bool is_found = ends_with(home, "/.cargo") &&
                    path_below(places->project, path_resolve(arena, path_parent(arena, home)));
    const char *names = CARGO_SETTINGS;
    for (const char *name; (name = next_word(arena, &names));) {
        const char *file = path_join(arena, home, name);
        mirror_link(arena, !is_found && access(file, F_OK) == 0 ? file : NULL,
                    in_own_cache(filling, CARGO_FOLDER, name));
    }
}

static void fill_go(const struct filling *filling) {
    mirror_each(filling,
                toolchains_go_modules(filling->arena, filling->baseline->places, as_constant(environ)),
                GO_MODULES_FOLDER, GO_DOWNLOADS);
}

void caches_fill_for(const struct policy *policy, const struct baseline *baseline, const char *program) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct {
        const char *name;
        void (*fill)(const struct filling *);
        bool filled;
    } tools[] = {{"cargo", fill_cargo, false}, {"go", fill_go, false}};
    for (size_t i = 0; i < COUNT(tools); i++) {
        if (strcmp(path_basename(program), tools[i].name) != 0) {
            continue;
        }
        pthread_mutex_lock(&lock);
        if (!tools[i].filled) {
            struct arena arena = {0};
            tools[i].fill(&(struct filling){policy, baseline, &arena});
            tools[i].filled = true;
            arena_free(&arena);
        }
        pthread_mutex_unlock(&lock);
    }
}
