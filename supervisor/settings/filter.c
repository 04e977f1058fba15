#include "supervisor/settings/filter.h"

#include <ctype.h>
#include <string.h>

#include "policy/rules/wildcard.h"
#include "supervisor/audit/write/secrets.h"

enum { SHORTEST_TOKEN = 14, FEWEST_CHANGES = 6 };

/* In lower case. They are those that secret_name does not know. A user's name can be a token too. */
static const char CREDENTIAL_KEYS[] =
    "*username *user login u email *:email key *:key *:cert *:keyfile *:certfile *authident "
    "*alwaysauth goauth *header *headers h *pass *privatekey";

static int kind_of(char letter) {
    unsigned char byte = (unsigned char)letter;
    return isdigit(byte) ? 1 : islower(byte) ? 2 : isupper(byte) ? 3 : 0;
}

/* A token changes between digits, small letters and capitals more often than a name does. */
static bool looks_random(const char *text, size_t length) {
    size_t changes = 0;
    for (size_t i = 1; i < length; i++) {
        changes += kind_of(text[i]) && kind_of(text[i - 1]) && kind_of(text[i]) != kind_of(text[i - 1]);
    }
    return length >= SHORTEST_TOKEN && changes >= FEWEST_CHANGES;
}

const char *filter_unquoted(struct arena *arena, const char *text) {
    size_t length = strlen(text);
    return length >= 2 && strchr("\"'", text[0]) && text[length - 1] == text[0]
               ? arena_strndup(arena, text + 1, length - 2)
               : text;
}

bool filter_is_reference(const char *text, size_t length) {
    static const char capitals[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ_";
    if (!starts_with(text, "${")) {
        return length > 1 && text[0] == '$' && strspn(text + 1, capitals) == length - 1;
    }
    size_t end = 2;
    while (kind_of(text[end]) || text[end] == '_' || text[end] == '.') {
        end++;
    }
    end += strspn(text + end, ":-?"); /* with an empty default */
    return text[end] == '}' && end + 1 == length;
}

static bool is_credential(struct arena *arena, const char *key) {
    char *lower = arena_strdup(arena, key + strspn(key, "-"));
    for (char *letter = lower; *letter; letter++) {
        *letter = (char)tolower((unsigned char)*letter);
    }
    /* A scope may be called anything, and without its registry npm would turn to the public one. */
    return strpbrk(lower, "abcdefghijklmnopqrstuvwxyz") && !ends_with(lower, ":registry") &&
           (secret_name(key, strlen(key)) || wildcard_in(lower, CREDENTIAL_KEYS));
}

static void add_entry(struct settings_filter *filter, const char *section, const char *key,
                      const char *value) {
    ARENA_PUSH(filter->arena, filter->entries, filter->entry_count,
               (struct settings_entry){section, filter->outermost, key, value});
}

/* Adds USER:PASSWORD@ or TOKEN@ with stand-ins, if there are any. `url` has its scheme, and `at` is its last
 * @. */
static bool add_login(struct settings_filter *filter, struct text *text, const char *url, const char *login,
                      const char *at) {
    struct arena *arena = filter->arena;
    const char *address = arena_printf(arena, "%.*s%s", (int)(login - url), url, at + 1);
    char *user = arena_strndup(arena, login, (size_t)(at - login));
    char *colon = strchr(user, ':');
    const char *password = colon ? colon + 1 : "";
    *strchrnul(user, ':') = '\0';
    const char *user_key = password[0] ? LOGIN_USER : LOGIN_PASSWORD;
    add_entry(filter, address, user_key, user);
    add_entry(filter, address, LOGIN_PASSWORD, password);
    const char *new_user = user[0] ? tokens_replace(arena, &filter->copy, user_key, user) : "";
    const char *new_password =
        password[0] ? tokens_replace(arena, &filter->copy, LOGIN_PASSWORD, password) : "";
    if (new_user && new_password) {
        text_addf(text, "%s%s%s@", new_user, colon ? ":" : "", new_password);
    }
    return new_user && new_password;
}

/* `url` is what follows "://" in `word`. A token in the path is replaced: without the URL, a tool would turn
 * to a public registry. */
static void add_url(struct settings_filter *filter, struct text *text, const char *word, const char *url,
                    bool is_proxy) {
    const char *at = strrchr(url, '@');
    const char *colon = strchr(url, ':');
    /* People leave a slash in a password unescaped, and npm's paths have an @ after one. */
    if (at && (at < strchrnul(url, '/') || (colon && colon < at && at[-1] != '/'))) {
        const char *secret = colon && colon < at ? colon + 1 : url;
        bool is_named =
            filter_is_reference(secret, (size_t)(at - secret)) && !looks_random(url, (size_t)(secret - url));
        bool is_replaced = url > word && !is_proxy && add_login(filter, text, word, url, at);
        filter->copy.lacks_credentials |= !is_named && !is_replaced;
        url = is_named ? url : at + 1;
    }
    size_t length = strcspn(url, "/?#");
    text_add_bytes(text, url, length);
    for (url += length; *url == '/'; url += length) {
        length = 1 + strcspn(url + 1, "/?#");
        bool is_token = looks_random(url + 1, length - 1) || secret_shape(url + 1);
        filter->copy.lacks_credentials |= is_token;
        text_add_bytes(text, is_token ? "/withheld" : url, is_token ? strlen("/withheld") : length);
    }
    filter->copy.lacks_credentials |= *url != '\0';
}

/* As in -Dhttp.proxyPassword=... */
static bool assigns_secret(struct arena *arena, const char *word) {
    const char *equals = strrchr(word, '=');
    for (const char *name; equals && word && word <= equals && (name = next_field(arena, &word, '='));) {
        if (is_credential(arena, name) || secret_shape(word)) {
            return true;
        }
    }
    return false;
}

/* A password may hold quotes and commas. A comma or a bar ends a URL only if another follows, as in GOPROXY.
 */
static bool ends_word(const char *word, size_t length) {
    const char *at = word + length;
    if (*at == '"' || *at == '\'') {
        return length == 0 || strchr(" \t\n,]}", at[1]);
    }
    if (*at == ',' || *at == '|') {
        return starts_with(at + 1, "http") || starts_with(at + 1, "direct") || starts_with(at + 1, "off");
    }
    return strchr(" \t\n", *at);
}

/* Takes the credentials out of the URLs and options in a value. */
static const char *scrubbed(struct settings_filter *filter, const char *value, bool is_proxy) {
    struct text text = {0};
    while (*value) {
        size_t length = 0;
        while (!ends_word(value, length)) {
            length++;
        }
        const char *word = arena_strndup(filter->arena, value, length);
        const char *scheme = strstr(word, "://");
        const char *colon = strchr(word, ':');
        size_t start = scheme ? (size_t)(scheme - word) + 3 : 0;
        if (assigns_secret(filter->arena, scheme ? arena_strndup(filter->arena, word, start) : word) ||
            secret_shape(word)) {
            filter->copy.lacks_credentials = true;
        } else if ((scheme && !starts_with(word, "file:")) ||
                   (colon && colon[1] != '@' && strchr(colon, '@'))) {
            text_add_bytes(&text, word, start);
            add_url(filter, &text, word, word + start, is_proxy);
        } else {
            text_add(&text, word);
        }
        text_add_bytes(&text, value + length, value[length] != '\0');
        value += length + (value[length] != '\0');
    }
    value = arena_strdup(filter->arena, text_string(&text));
    text_free(&text);
    return value;
}

/* Tokens have digits, which the names of settings seldom do. */
bool filter_hides_token(const char *name) {
    for (size_t length; *name; name += length + (name[length] != '\0')) {
        length = strcspn(name, "/.:");
        if (secret_shape(name) || (looks_random(name, length) && strcspn(name, "0123456789") < length)) {
            return true;
        }
    }
    return false;
}

bool filter_name(struct settings_filter *filter, const char *name) {
    name = filter_unquoted(filter->arena, name);
    bool is_secret = is_credential(filter->arena, name) || filter_hides_token(name) ||
                     (strstr(name, "//") && strchr(name, '@') && !strstr(name, "/@"));
    filter->copy.lacks_credentials |= is_secret;
    return !is_secret;
}

void filter_skip(struct settings_filter *filter) {
    filter->copy.unknown = filter->copy.unknown ? filter->copy.unknown : "a part that could not be read";
}

const char *filter_value(struct settings_filter *filter, const char *path, const char *key,
                         const char *value) {
    const char *name = filter_unquoted(filter->arena, key);
    const char *bare = filter_unquoted(filter->arena, value);
    add_entry(filter, filter->section, name, bare);
    const char *stand_in = tokens_replace(filter->arena, &filter->copy, name, bare);
    if (stand_in) {
        int quotes = bare != value;
        return arena_printf(filter->arena, "%.*s%s%.*s", quotes, value, stand_in, quotes, value);
    }
    if (filter_is_reference(bare, strlen(bare)) && !filter_hides_token(name)) {
        return value;
    }
    bool is_switch = word_in(bare, "true false on off yes no");
    /* Told to always log in, and with nothing to log in with, Yarn would give up. */
    bool can_log_in = filter->copy.token_count > 0 || filter->copy.reference_count > 0;
    if (!(is_switch && (can_log_in || !strcasestr(name, "auth")) && !filter_hides_token(name)) &&
        !filter_name(filter, key)) {
        return NULL;
    }
    if (!bare[0]) {
        /* A line that is one word may be a stray secret. */
        is_switch = (name[0] == '-' && strlen(name) <= strlen("-fsSL")) ||
                    !name[strspn(name, "abcdefghijklmnopqrstuvwxyz-_")];
        if (!is_switch && !value[0]) {
            filter->copy.lacks_credentials = true;
            return NULL;
        }
    }
    const char *keys = filter->file->keys;
    if (is_switch || wildcard_in(name, keys) || wildcard_in(name + strspn(name, "-"), keys) ||
        (path && wildcard_in(path, keys))) {
        return scrubbed(filter, value, strcasestr(name, "proxy") && !same_text(name, "GOPROXY"));
    }
    filter->copy.unknown = filter->copy.unknown ? filter->copy.unknown : name;
    return NULL;
}

static void read_file(struct settings_filter *filter, const char *text) {
    static void (*const readers[])(struct settings_filter *, const char *) = {
        [FORMAT_LINES] = copy_lines, [FORMAT_TOML] = copy_toml, [FORMAT_YAML] = copy_yaml,
        [FORMAT_XML] = copy_xml,     [FORMAT_URLS] = copy_urls, [FORMAT_NETRC] = copy_netrc};
    readers[filter->file->format](filter, starts_with(text, "\xef\xbb\xbf") ? text + 3 : text);
}

struct settings_copy settings_examine(struct arena *arena, const struct settings_kind *file,
                                      const char *text) {
    struct settings_filter filter = {.arena = arena, .file = file};
    struct settings_copy found = {0};
    read_file(&filter, text);
    tokens_find(arena, file, filter.entries, filter.entry_count, &found);
    text_free(&filter.output);
    return found;
}

/* A token's host can come after it, so the text is read twice. */
struct settings_copy settings_copy(struct arena *arena, const struct settings_kind *file, const char *text,
                                   bool with_stand_ins) {
    static const char note[] = "permwrap left the credentials out of this copy";
    struct settings_filter filter = {.arena = arena, .file = file};
    filter.copy = settings_examine(arena, file, text);
    if (!with_stand_ins) {
        filter.copy.token_count = filter.copy.user_count = 0;
    }
    read_file(&filter, text);
    if ((filter.copy.lacks_credentials || filter.copy.unknown) && file->format != FORMAT_URLS) {
        text_addf(&filter.output, file->format == FORMAT_XML ? "<!-- %s -->\n" : "# %s\n", note);
    }
    filter.copy.text = arena_strdup(arena, text_string(&filter.output));
    text_free(&filter.output);
    return filter.copy;
}
