#include "supervisor/launch/environment.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/environment.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/config/settings.h"
#include "policy/knowledge/caches.h"
#include "supervisor/secrets/authority.h"

static const char *get(const struct environment *environment, const char *name) {
    return environment_get(environment->entries, name);
}

static void append(struct environment *environment, const char *entry) {
    environment->entries[environment->count++] = entry;
    environment->entries =
        arena_grow(environment->arena, environment->entries, environment->count, sizeof entry);
    environment->entries[environment->count] = NULL;
}

void environment_set(struct environment *environment, const char *name, const char *value) {
    const char *entry = arena_printf(environment->arena, "%s=%s", name, value);
    bool found = false;
    for (size_t i = 0; i < environment->count; i++) {
        if (environment_value(environment->entries[i], name)) {
            environment->entries[i] = entry;
            found = true;
        }
    }
    if (!found) {
        append(environment, entry);
    }
}

bool environment_is_passed_on(const struct policy *policy, const char *name) {
    return !starts_with(name, "PERMWRAP_") && settings_keep_variable(policy_settings(policy), name);
}

struct environment environment_empty(struct arena *arena) {
    struct environment environment = {arena, arena_grow(arena, NULL, 0, sizeof(char *)), 0};
    environment.entries[0] = NULL;
    return environment;
}

struct environment environment_inherit(struct arena *arena, const struct policy *policy) {
    struct environment environment = environment_empty(arena);
    for (char **entry = environ; *entry; entry++) {
        const char *name = arena_strndup(arena, *entry, strcspn(*entry, "="));
        if (environment_is_passed_on(policy, name)) {
            append(&environment, *entry);
        }
    }
    const char *shell = get(&environment, "SHELL");
    if (shell && strcmp(path_basename(shell), "permwrap-bash") == 0) {
        environment_set(&environment, "SHELL", "/bin/bash");
    }
    return environment;
}

static void set_unless_given(struct environment *environment, const char *name, const char *value) {
    const char *old = get(environment, name);
    if (value && !(old && old[0])) {
        environment_set(environment, name, value);
    }
}

void environment_hide_tokens(struct environment *environment, struct run_plan *plan) {
    struct arena *arena = environment->arena;
    const struct judge judge = plan_judge(plan, arena);
    /* A variable that has been given hosts is wanted, even if it is a model's key. */
    const struct settings *settings = policy_settings(plan->policy);
    for (size_t i = 0; i < settings->secret_count; i++) {
        set_unless_given(environment, settings->secrets[i].variable, getenv(settings->secrets[i].variable));
    }
    const struct secrets secrets = secrets_collect(&judge, environment->entries);
    if (secrets.count == 0) {
        return;
    }
    plan->authority = authority_new(arena, plan->places, &secrets, environment->entries);
    network_watch(plan->network, &plan->variant);
    for (size_t i = 0; i < environment->count; i++) {
        environment->entries[i] = secrets_hide(&secrets, arena, environment->entries[i]);
    }
    set_unless_given(environment, "SSL_CERT_FILE", authority_system_store(arena));
    const char *variables = EXTRA_STORE_VARIABLES;
    for (const char *variable; (variable = next_word(arena, &variables));) {
        set_unless_given(environment, variable, path_join(arena, plan->places->lib_dir, EMPTY_STORE));
    }
}

/* A folder that the user has chosen stays. So does the default, if the shell would split the new name. */
static void add_option(struct environment *environment, const struct cache *cache, const char *folder) {
    const char *old = get(environment, cache->variable);
    if (!(old && strstr(old, cache->option)) && !strpbrk(folder, " \t\n*?[")) {
        environment_set(environment, cache->variable,
                        arena_printf(environment->arena, "%s%s%s%s", cache->option, folder, old ? " " : "",
                                     old ? old : ""));
    }
}

void environment_redirect(struct environment *environment, const struct places *places) {
    environment_set(environment, "TMPDIR", places->temp_dir);
    for (const struct cache *cache = CACHES; cache->variable; cache++) {
        const char *old = get(environment, cache->variable);
        const char *folder = path_join(environment->arena, places->project_cache, cache->folder);
        if (cache->option) {
            add_option(environment, cache, folder);
        } else if (old && old[0] ? old[0] == '/' && !path_below(old, places->project) : !cache->only_if_set) {
            environment_set(environment, cache->variable, folder);
        }
    }
}

void environment_offer_proxy(struct environment *environment, struct network *network) {
    struct arena *arena = environment->arena;
    const char *own = network_open_proxy(network, arena, environment->entries);
    if (own) {
        environment_set(environment, "PERMWRAP_PROXY", arena_printf(arena, "http://%s", own));
    }
    for (size_t i = 0; own && i < PROXY_VARIABLE_COUNT; i++) {
        const struct upstream_proxy *proxy = &network->upstream.proxies[i];
        if (proxy->speaks_http) {
            environment_set(environment, PROXY_VARIABLES[i],
                            arena_printf(arena, "http://%s%s", proxy->credentials, own));
        }
    }
}

void environment_load_shim(struct environment *environment, const char *shim) {
    struct arena *arena = environment->arena;
    /* Last, so that another preload sees the program's calls as it would without permwrap. */
    const char *others = get(environment, "LD_PRELOAD");
    environment_set(environment, "LD_PRELOAD",
                    others && others[0] ? arena_printf(arena, "%s:%s", others, shim) : shim);
    const char *options = get(environment, "ASAN_OPTIONS");
    environment_set(
        environment, "ASAN_OPTIONS",
        arena_printf(arena, "verify_asan_link_order=0%s%s", options ? ":" : "", options ? options : ""));
}
