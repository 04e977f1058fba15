#include "policy/knowledge/caches.h"

#include <string.h>
#include <unistd.h>

#include "policy/base/environment.h"
#include "policy/base/text.h"

const struct cache CACHES[] = {
    {"XDG_CACHE_HOME", .folder = "."},
    {"npm_config_cache", .folder = "npm"},
    {"CARGO_HOME", .folder = "cargo"},
    {"GOPATH", .folder = "go"},
    {"GOMODCACHE", .folder = "go/pkg/mod"},
    {"GRADLE_USER_HOME", .folder = "gradle"},
    {"MAVEN_USER_HOME", .folder = "m2"},
    {"MAVEN_OPTS", "m2/repository", .option = "-Dmaven.repo.local="},
    {"BUN_INSTALL_CACHE_DIR", .folder = "bun"},
    {"YARN_GLOBAL_FOLDER", .folder = "yarn-global"},
    /* Chromium's default profile and crash reports. The user's own profile holds passwords and cookies. */
    {"CHROME_CONFIG_HOME", .folder = "chrome"},
    {"NPM_CONFIG_CACHE", "npm", .only_if_set = true},
    {"GOCACHE", "go-build", .only_if_set = true},
    {"PIP_CACHE_DIR", "pip", .only_if_set = true},
    {"UV_CACHE_DIR", "uv", .only_if_set = true},
    {"CCACHE_DIR", "ccache", .only_if_set = true},
    {"YARN_CACHE_FOLDER", "yarn", .only_if_set = true},
    {"COREPACK_HOME", "node/corepack", .only_if_set = true},
    {0},
};

/* Playwright for Python, Java and .NET starts a node of its own. */
#define NODE "node nodejs bun bun.exe deno"
#define MAVEN "mvn mvnw"
#define GRADLE "gradle gradlew", "gradle", "GRADLE_USER_HOME", .in_home = ".gradle"

const struct download_cache DOWNLOAD_CACHES[] = {
    {"cargo .cargo-wrapped", "cargo", "CARGO_HOME", .in_home = ".cargo", .is_often_linked = true,
     .downloads = "registry/index registry/cache git/db", .settings = "config config.toml",
     .sought_above = ".cargo"},
    {"go", "go/pkg/mod", "GOMODCACHE", "GOPATH", "pkg/mod", "go/pkg/mod", .is_often_linked = true,
     .downloads = "cache/download"},
    {MAVEN, "m2", .in_home = ".m2", .downloads = "repository"},
    {MAVEN, "m2", "MAVEN_USER_HOME", .in_home = ".m2", .downloads = "wrapper/dists", .installed_at = 2},
    {GRADLE, .downloads = "caches/modules-2",
     .closed_settings = "gradle.properties init.gradle init.gradle.kts init.d"},
    {GRADLE, .downloads = "wrapper/dists", .installed_at = 3},
    {GRADLE, .downloads = "jdks", .installed_at = 1},
    {"yarn yarn.js yarnpkg", "yarn-global", "YARN_GLOBAL_FOLDER", "XDG_DATA_HOME", "yarn/berry",
     ".yarn/berry", .downloads = "cache"},
    /* Its other folders are browser profiles, with their cookies. */
    {NODE, "ms-playwright", "PLAYWRIGHT_BROWSERS_PATH", .downloads = ".", .installed_at = 1,
     .parts = "chromium-* chromium_* firefox-* firefox_* webkit-* webkit_* ffmpeg-* ffmpeg_*"},
    {NODE, "Cypress", "CYPRESS_CACHE_FOLDER", .downloads = ".", .installed_at = 2},
    {NODE, "node/corepack", "COREPACK_HOME", .downloads = ".", .installed_at = 3},
    {NODE, "node-gyp", .downloads = ".", .installed_at = 1},
};

const char LINKED_PACKAGE_FOLDERS[] = "node_modules site-packages";
const char REBUILT_FOLDERS[] =
    "node_modules site-packages .venv __pycache__ .mypy_cache .pytest_cache .ruff_cache "
    ".tox .nox target build dist _build CMakeFiles .gradle .next .nuxt .svelte-kit "
    ".turbo .parcel-cache .cache .zig-cache zig-out";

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
    if (parent) {
        return path_join(arena, parent, cache->below_parent);
    }
    return cache->in_home ? path_join(arena, places->home, cache->in_home)
                          : path_join(arena, path_parent(arena, places->cache_dir), cache->folder);
}

/* git's objects never change either, but libgit2 skips a link. */
bool download_is_final(struct arena *arena, const char *real) {
    const char *suffix = strrchr(real, '.');
    if (suffix && word_in(suffix, ".jar .pom .module .aar .sha1")) {
        /* Maven writes over snapshots, and over what `mvn install` has built. */
        return !strstr(real, "-SNAPSHOT/") &&
               access(path_join(arena, real, "../../maven-metadata-local.xml"), F_OK) < 0;
    }
    return suffix && word_in(suffix, ".crate .zip .gz .mod .info");
}
