#include "supervisor/secrets/secrets.h"

#include <string.h>
#include <sys/stat.h>

#include "policy/base/environment.h"
#include "policy/base/file.h"
#include "policy/config/settings.h"
#include "policy/decide/files/file.h"
#include "policy/knowledge/git/config_files.h"
#include "policy/knowledge/git/keys.h"
#include "policy/knowledge/tokens.h"
#include "policy/knowledge/trust_stores.h"
#include "policy/rules/stand_in.h"
#include "supervisor/settings/copy.h"

/* No service issues a shorter token, and a shorter text could be in another variable by chance. */
enum { SHORTEST_TOKEN = 8, SHORTEST_COPY = 16 };

struct collection {
    const struct judge *judge;
    struct arena *arena;
    const char *const *environment;
    struct secrets secrets;
    /* The npm registries that files in HOME name. */
    struct registry {
        struct endpoint site;
        const char *file;
    } * registries;
    size_t registry_count;
};

bool secret_is_for(const struct secret *secret, struct endpoint endpoint) {
    for (size_t i = 0; i < secret->site_count; i++) {
        if (site_covers(secret->sites[i], endpoint)) {
            return true;
        }
    }
    return false;
}

static void add_site(struct arena *arena, struct secret *secret, struct endpoint site) {
    if (!secret_is_for(secret, site)) {
        ARENA_PUSH(arena, secret->sites, secret->site_count, site);
    }
}

static void add_host(struct arena *arena, struct secret *secret, const char *host) {
    struct endpoint site;
    if (site_parse(arena, host, &site)) {
        add_site(arena, secret, site);
    }
}

static void add_hosts(struct arena *arena, struct secret *secret, const char *hosts) {
    for (const char *host; (host = next_word(arena, &hosts));) {
        add_host(arena, secret, host);
    }
}

/* Tools keep a token under one name of a service, and send it to the others too. */
static void add_site_and_its_service(struct arena *arena, struct secret *secret, struct endpoint site) {
    add_site(arena, secret, site);
    const char *first = arena_printf(arena, "%s ", site.host);
    for (const struct token_service *service = TOKEN_SERVICES; site.port == HTTPS_PORT && service->variables;
         service++) {
        if (starts_with(service->hosts, first)) {
            add_hosts(arena, secret, service->hosts);
        }
    }
    if (ends_with(site.host, ".ghe.com")) {
        add_site(arena, secret, (struct endpoint){arena_printf(arena, "*.%s", site.host), site.port});
    }
}

static void add_likely_hosts(struct arena *arena, struct secret *secret, const char *patterns) {
    if (patterns[0]) {
        secret->likely_hosts = arena_printf(arena, "%s %s", patterns, secret->likely_hosts);
    }
}

static void add_service(const struct collection *collection, struct secret *secret,
                        const struct token_service *service) {
    struct arena *arena = collection->arena;
    add_hosts(arena, secret, service->hosts);
    const char *variables = service->host_variables;
    for (const char *variable; (variable = next_word(arena, &variables));) {
        const char *url = environment_get(collection->environment, variable);
        struct endpoint site;
        if (url && site_of_url(arena, url, &site)) {
            add_site_and_its_service(arena, secret, site);
        }
    }
    add_likely_hosts(arena, secret, service->likely_hosts);
}

const struct secret_rule *secrets_rule_for(const struct settings *settings, const char *variable) {
    for (size_t i = settings->secret_count; i-- > 0;) {
        if (strcmp(settings->secrets[i].variable, variable) == 0) {
            return &settings->secrets[i];
        }
    }
    return NULL;
}

struct secret secret_of_rule(struct arena *arena, const struct secret_rule *rule) {
    struct secret secret = {.name = rule->variable, .likely_hosts = ""};
    for (const char *const *host = rule->hosts; *host; host++) {
        add_host(arena, &secret, *host);
    }
    return secret;
}

static bool is_kept_by_name(const struct settings *settings, const char *variable) {
    for (size_t i = 0; i < settings->env_count; i++) {
        if (settings->env[i].keep && strcmp(settings->env[i].pattern, variable) == 0) {
            return true;
        }
    }
    return false;
}

static void add_variable(struct collection *collection, const char *name, const char *value) {
    struct arena *arena = collection->arena;
    const struct settings *settings = policy_settings(collection->judge->policy);
    const struct secret_rule *rule = secrets_rule_for(settings, name);
    struct secret secret =
        rule ? secret_of_rule(arena, rule) : (struct secret){.name = name, .likely_hosts = ""};
    bool may_be_known = !rule && token_variable_fits(name) && strlen(value) >= SHORTEST_TOKEN &&
                        !is_kept_by_name(settings, name) && settings_keep_variable(settings, name);
    for (const struct token_service *service = TOKEN_SERVICES; may_be_known && service->variables;
         service++) {
        if (token_service_owns(service, name, value)) {
            add_service(collection, &secret, service);
        }
    }
    /* Clients drop the newline that a token from a file tends to have. */
    if (secret.site_count > 0 && (secret.value = trimmed(arena, value))) {
        secret.stand_in = stand_in_for(arena, name, secret.value, token_prefix_length(secret.value));
        ARENA_PUSH(arena, collection->secrets.items, collection->secrets.count, secret);
    }
}

struct secret *secrets_named(const struct secrets *secrets, const char *name) {
    for (size_t i = 0; i < secrets->count; i++) {
        if (strcmp(secrets->items[i].name, name) == 0) {
            return &secrets->items[i];
        }
    }
    return NULL;
}

static bool may_open(const struct judge *judge, const char *real, unsigned access, unsigned facts) {
    struct ruling ruling = RULING_EMPTY;
    decide_file(judge,
                &(struct file_facts){.route = ROUTE_SYSCALL, .real = real, .holds = FACT_ONLY_USED | facts},
                access, &ruling);
    return ruling.deciding.action == ACTION_ALLOW;
}

static bool read_settings(struct arena *arena, const struct settings_kind *kind, const char *path,
                          struct settings_copy *ret_copy) {
    struct stat info;
    char *text = NULL;
    if (stat(path, &info) < 0 || !S_ISREG(info.st_mode) ||
        file_read(arena, path, MAX_SETTINGS_BYTES, &text, NULL) < 0) {
        return false;
    }
    *ret_copy = settings_examine(arena, kind, text);
    return true;
}

static void add_store(struct collection *collection, const char *name, bool is_users) {
    const struct places *places = policy_places(collection->judge->policy);
    bool is_in_home = starts_with(name, "~/");
    const char *path =
        path_join(collection->arena, is_in_home ? places->home : places->cwd, name + (is_in_home ? 2 : 0));
    ARENA_PUSH(collection->arena, collection->secrets.stores, collection->secrets.store_count,
               (struct named_store){path, is_users});
}

static bool is_users_registry(const struct collection *collection, struct endpoint site) {
    for (size_t i = 0; i < collection->registry_count; i++) {
        const struct registry *registry = &collection->registries[i];
        if (site.port == registry->site.port && same_text(site.host, registry->site.host) &&
            !may_open(collection->judge, registry->file, ACCESS_WRITE, 0)) {
            return true;
        }
    }
    return false;
}

/* What a command could have written must not decide where a token goes, or which server is believed. */
static void add_choices(struct collection *collection, const struct settings_copy *found, bool is_users,
                        bool may_add_hosts) {
    for (size_t i = 0; i < found->store_count; i++) {
        add_store(collection, found->stores[i], is_users && strchr("/~", found->stores[i][0]));
    }
    for (size_t i = 0; i < found->reference_count; i++) {
        const struct settings_reference *reference = &found->references[i];
        struct secret *secret = secrets_named(&collection->secrets, reference->variable);
        if (secret && !secrets_rule_for(collection->secrets.settings, secret->name) &&
            ((is_users && may_add_hosts) ||
             (token_variable_is_for_npm(secret->name) && is_users_registry(collection, reference->site)))) {
            add_site(collection->arena, secret, reference->site);
        } else if (secret) {
            add_likely_hosts(collection->arena, secret, reference->site.host);
        }
    }
}

static void add_users_file(void *context, const struct settings_kind *kind, const char *path) {
    struct collection *collection = context;
    struct arena *arena = collection->arena;
    const struct judge *judge = collection->judge;
    const struct places *places = policy_places(judge->policy);
    struct settings_copy found;
    if (!read_settings(arena, kind, path, &found)) {
        return;
    }
    const char *in_home = path_below(path, places->home);
    const char *real =
        path_resolve_from(arena, in_home ? places->home : "/", in_home ? in_home : path, places->project);
    if (!real || places_are_open_at(places, real)) {
        return;
    }
    /* One answer opens a tool's whole folder, so there a variable may have been named without the user's
     * knowing. */
    bool is_in_tools_folder = !kind->is_guarded && strcmp(path_parent(arena, path), places->home) != 0;
    bool is_closed = (found.store_count || found.reference_count) && !may_open(judge, real, ACCESS_WRITE, 0);
    for (size_t i = 0; !is_in_tools_folder && i < found.registry_count; i++) {
        ARENA_PUSH(arena, collection->registries, collection->registry_count,
                   (struct registry){found.registries[i], real});
    }
    add_choices(collection, &found, is_closed, !is_in_tools_folder);
    for (size_t i = 0; i < found.proxy_count; i++) {
        ARENA_PUSH(arena, collection->secrets.proxies, collection->secrets.proxy_count, found.proxies[i]);
    }
    bool is_copied = found.token_count && may_open(judge, real, ACCESS_READ, FACT_SETTINGS_COPY) &&
                     !may_open(judge, real, ACCESS_READ, 0);
    for (size_t i = 0; is_copied && i < found.token_count; i++) {
        const struct settings_token *token = &found.tokens[i];
        struct secret secret = {real, token->value, token->stand_in, token->is_base64, .likely_hosts = ""};
        add_site_and_its_service(arena, &secret, token->site);
        ARENA_PUSH(arena, collection->secrets.items, collection->secrets.count, secret);
    }
}

static void add_projects_file(void *context, const struct settings_kind *kind, const char *path) {
    struct collection *collection = context;
    struct settings_copy found;
    if (read_settings(collection->arena, kind, path, &found)) {
        add_choices(collection, &found, false, false);
    }
}

static void add_stores_of_git(struct collection *collection, const char *config) {
    const struct places *places = policy_places(collection->judge->policy);
    struct git_settings settings;
    git_config_read(collection->arena, places, config, &settings);
    for (size_t n = 0; n < settings.count; n++) {
        const struct git_setting *setting = &settings.items[n];
        const char *path = git_key_matches(setting->key, GIT_STORE_KEYS)
                               ? git_setting_path(collection->arena, places, NULL, setting->value)
                               : NULL;
        if (path) {
            add_store(collection, path, true);
        }
    }
}

struct secrets secrets_collect(const struct judge *judge, const char *const *environment) {
    struct arena *arena = judge->arena;
    const struct places *places = policy_places(judge->policy);
    struct collection collection = {.judge = judge,
                                    .arena = arena,
                                    .environment = environment,
                                    .secrets.settings = policy_settings(judge->policy)};
    for (const char *const *entry = environment; *entry; entry++) {
        const char *sign = strchr(*entry, '=');
        if (sign && sign[1] && **entry != '/') {
            add_variable(&collection, arena_strndup(arena, *entry, (size_t)(sign - *entry)), sign + 1);
        }
    }
    settings_files_of_user(places, arena, environment, add_users_file, &collection);
    if (collection.secrets.count == 0) {
        return collection.secrets;
    }
    settings_files_of_project(places, arena, add_projects_file, &collection);
    for (const char *const *config = git_shared_configs(arena, places); *config; config++) {
        add_stores_of_git(&collection, *config);
    }
    const char *variables = STORE_VARIABLES;
    for (const char *variable; (variable = next_word(arena, &variables));) {
        const char *name = environment_get(environment, variable);
        if (name && name[0]) {
            add_store(&collection, name, true);
        }
    }
    return collection.secrets;
}

static const char *with_stand_in(struct arena *arena, const char *text, const struct secret *secret) {
    const char *found = strstr(text, secret->value);
    if (!found) {
        return text;
    }
    struct text changed = {0};
    for (; found; found = strstr(text, secret->value)) {
        text_addf(&changed, "%.*s%s", (int)(found - text), text, secret->stand_in);
        text = found + strlen(secret->value);
    }
    text = arena_printf(arena, "%s%s", changed.data, text);
    text_free(&changed);
    return text;
}

const char *secrets_hide(const struct secrets *secrets, struct arena *arena, const char *entry) {
    const char *name = arena_strndup(arena, entry, strcspn(entry, "="));
    const struct secret *own = secrets_named(secrets, name);
    if (own && !secret_is_in_file(own)) {
        return arena_printf(arena, "%s=%s", name, own->stand_in);
    }
    /* People copy a token into a URL, or into the variable of another tool. */
    for (size_t i = 0; i < secrets->count; i++) {
        const struct secret *secret = &secrets->items[i];
        if (!secret_is_in_file(secret) && strlen(secret->value) >= SHORTEST_COPY &&
            !is_kept_by_name(secrets->settings, name)) {
            entry = with_stand_in(arena, entry, secret);
        }
    }
    return entry;
}
