#include "supervisor/settings/tokens.h"

#include <string.h>

#include "policy/base/text.h"
#include "policy/knowledge/tokens.h"
#include "policy/knowledge/trust_stores.h"
#include "policy/rules/stand_in.h"
#include "policy/rules/wildcard.h"
#include "supervisor/settings/filter.h"

/* Each takes a pass over the file's entries. */
enum { MAX_CREDENTIALS = 256 };

struct search {
    struct arena *arena;
    const struct settings_kind *file;
    const struct settings_entry *entries;
    size_t count;
    struct settings_copy *copy;
};

static const char *value_in(const struct search *search, const char *section, const char *keys) {
    for (size_t n = 0; n < search->count; n++) {
        const struct settings_entry *entry = &search->entries[n];
        if (entry->section == section && word_in(entry->key, keys)) {
            return entry->value;
        }
    }
    return NULL;
}

/* The URL or host that a credential is for, or NULL. */
static const char *address_of(const struct search *search, const struct settings_entry *entry) {
    if (starts_with(entry->key, "//")) {
        return entry->key;
    }
    if (entry->section && strstr(entry->section, "//")) {
        return entry->section;
    }
    if (search->file->has_host_sections) {
        return entry->outermost;
    }
    const char *beside = value_in(search, entry->section, SETTINGS_ADDRESS_KEYS);
    if (!beside && starts_with(entry->key, "npm")) {
        beside = value_in(search, NULL, SETTINGS_ADDRESS_KEYS); /* Yarn's scopes inherit the registry */
    }
    return beside ? beside : settings_usual_host(entry->section, entry->key);
}

/* Yarn's npmAuthIdent is USER:PASSWORD, or the same in base64. */
static const char *secret_part(const char *key, const char *value) {
    const char *colon = strcmp(key, "npmAuthIdent") == 0 ? strchr(value, ':') : NULL;
    return colon ? colon + 1 : value;
}

static const struct settings_token *token_written(const struct settings_copy *copy, const char *written) {
    for (size_t i = 0; i < copy->token_count; i++) {
        if (strcmp(copy->tokens[i].written, written) == 0) {
            return &copy->tokens[i];
        }
    }
    return NULL;
}

static void add_token(const struct search *search, const struct settings_entry *entry, struct endpoint site) {
    struct arena *arena = search->arena;
    struct settings_copy *copy = search->copy;
    struct settings_token token = {.site = site, .written = secret_part(entry->key, entry->value)};
    token.value = ends_with(entry->key, "of a URL") ? percent_decoded(arena, token.written) : token.written;
    bool is_login = token.written == entry->value && wildcard_in(entry->key, "*_auth npmAuthIdent");
    token.is_base64 = is_login || ends_with(entry->key, "_password");
    const struct settings_token *same = token_written(copy, token.written);
    const char *name = arena_printf(arena, "%s %zu", search->file->name, copy->token_count);
    token.stand_in = same ? same->stand_in
                     : token.is_base64
                         ? stand_in_for_base64(arena, name, token.value, is_login)
                         : stand_in_for(arena, name, token.value, token_prefix_length(token.value));
    ARENA_PUSH(arena, copy->tokens, copy->token_count, token);
}

static bool is_user_key(const char *key) {
    return strcmp(key, LOGIN_USER) == 0 || wildcard_in(key, SETTINGS_USER_KEYS);
}

static bool is_secret_key(const char *key) {
    return strcmp(key, LOGIN_PASSWORD) == 0 || wildcard_in(key, SETTINGS_TOKEN_KEYS);
}

static void add_credential(const struct search *search, const struct settings_entry *entry) {
    struct arena *arena = search->arena;
    struct settings_copy *copy = search->copy;
    const char *address = address_of(search, entry);
    const char *value = entry->value;
    struct endpoint site;
    if (!address || !value[0] || !site_of_url(arena, percent_decoded(arena, address), &site)) {
        return;
    }
    if (filter_is_reference(value, strlen(value))) {
        const char *name = value + strspn(value, "${");
        ARENA_PUSH(arena, copy->references, copy->reference_count,
                   (struct settings_reference){site, arena_strndup(arena, name, strcspn(name, ":-?}"))});
    } else if (is_user_key(entry->key) && !filter_hides_token(value)) {
        ARENA_PUSH(arena, copy->users, copy->user_count, value);
    } else if (!strpbrk(value, "\\\n") && !strstr(value, "${") && secret_part(entry->key, value)[0]) {
        add_token(search, entry, site);
    }
}

static void add_registry(const struct search *search, const struct settings_entry *entry) {
    bool is_in_key = starts_with(entry->key, "//");
    struct endpoint site;
    if ((is_in_key || wildcard_in(entry->key, SETTINGS_REGISTRY_KEYS)) &&
        site_of_url(search->arena, is_in_key ? entry->key : entry->value, &site)) {
        ARENA_PUSH(search->arena, search->copy->registries, search->copy->registry_count, site);
    }
}

void tokens_find(struct arena *arena, const struct settings_kind *file, const struct settings_entry *entries,
                 size_t count, struct settings_copy *copy) {
    const struct search search = {arena, file, entries, count, copy};
    size_t credentials = 0;
    for (size_t n = 0; n < count; n++) {
        const struct settings_entry *entry = &entries[n];
        add_registry(&search, entry);
        if (word_in(entry->key, STORE_KEYS) && entry->value[0]) {
            ARENA_PUSH(arena, copy->stores, copy->store_count, entry->value);
        } else if (word_in(entry->key, SETTINGS_PROXY_KEYS)) {
            ARENA_PUSH(arena, copy->proxies, copy->proxy_count, entry->value);
        } else if (file->has_tokens && (is_secret_key(entry->key) || is_user_key(entry->key)) &&
                   credentials++ < MAX_CREDENTIALS) {
            add_credential(&search, entry);
        }
    }
}

const char *tokens_replace(struct arena *arena, const struct settings_copy *copy, const char *key,
                           const char *value) {
    const char *written = secret_part(key, value);
    const struct settings_token *token =
        is_secret_key(key) || is_user_key(key) ? token_written(copy, written) : NULL;
    if (token) {
        return arena_printf(arena, "%.*s%s", (int)(written - value), value, token->stand_in);
    }
    for (size_t i = 0; is_user_key(key) && i < copy->user_count; i++) {
        if (strcmp(copy->users[i], value) == 0) {
            return value;
        }
    }
    return NULL;
}
