#include "policy/knowledge/caches.h"

#include "policy/base/environment.h"
#include "policy/base/text.h"

const struct cache CACHES[] = {
    {"XDG_CACHE_HOME", ".", false},
    {"npm_config_cache", "npm", false},
    {"CARGO_HOME", "cargo", false},
    {"GOPATH", "go", false},
    {"GOMODCACHE", "go/pkg/mod", false},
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

const struct download_cache DOWNLOAD_CACHES[DOWNLOAD_CACHE_COUNT] = {
    {PROGRAM_CARGO, "cargo", "CARGO_HOME", .in_home = ".cargo",
     .downloads = "registry/index registry/cache git/db", .settings = "config config.toml",
     .sought_above = ".cargo"},
    {PROGRAM_GO, "go/pkg/mod", "GOMODCACHE", "GOPATH", "pkg/mod", "go/pkg/mod",
     .downloads = "cache/download"},
};

static const char *folder_named(struct arena *arena, const char *const *environment, const char *variable) {
    const char *list = variable ? environment_get(environment, variable) : NULL;
    return list && list[0] == '/' ? next_field(arena, &list, ':') : NULL;
}

const char *download_cache_of_user(struct arena *arena, const struct download_cache *cache,
                                   const struct places *places, const char *const *environment) {
    const char *named = folder_named(arena, environment, cache->variable);
    if (named) {
        return named;
    }
    const char *parent = folder_named(arena, environment, cache->parent_variable);
    return parent ? path_join(arena, parent, cache->below_parent)
                  : path_join(arena, places->home, cache->in_home);
}
