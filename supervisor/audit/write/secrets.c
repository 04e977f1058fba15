#include "supervisor/audit/write/secrets.h"

#include <ctype.h>
#include <string.h>

#include "policy/base/arena.h"
#include "policy/base/name_words.h"
#include "policy/base/path.h"
#include "policy/base/text.h"

static bool is_secret_word(const char *word) {
    static const char *const endings[] = {"token",     "secret",    "password",  "passwd",     "passphrase",
                                          "apikey",    "accesskey", "secretkey", "privatekey", "sshpass",
                                          "storepass", "keypass",   "dbpass"};
    for (size_t i = 0; i < COUNT(endings); i++) {
        if (ends_with(word, endings[i])) {
            return true;
        }
    }
    return false;
}

bool secret_name(const char *name, size_t length) {
    if (length < strlen("KEY")) {
        return false;
    }
    char words[NAME_WORDS_SIZE];
    name_split(words, name, length);
    if (starts_with(words, "no ") || starts_with(words, "ask ")) {
        return false;
    }
    bool found = false;
    const char *previous = NULL;
    const char *last = NULL;
    for (char *rest = words, *word; (word = strsep(&rest, " "));) {
        found = found || is_secret_word(word) ||
                (last && strcmp(word, "key") == 0 && word_in(last, "api private access"));
        previous = last;
        last = word;
    }
    if (found) {
        return !word_in(last, "file path dir url uri name id stdin fd type limit count length size command "
                              "helper env ttl endpoint");
    }
    if (strcmp(last, "key") == 0) {
        return previous ? !word_in(previous, "public pub sort cache primary foreign partition host config")
                        : length == 3 && name[0] == 'K';
    }
    return word_in(last, "pass passin passout auth authorization cookie credential credentials creds pat jwt "
                         "bearer otp signature sig secrets sessionid") ||
           (previous && word_in(last, "pwd pw")) ||
           (length == 3 && name[1] == 'w' && strcmp(last, "pwd") == 0);
}

bool secret_is_reference(const char *value, size_t length) {
    if (value[0] != '$') {
        return false;
    }
    return length == 1 || value[1] == '(' ||
           strspn(value + 1, "{}_ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789") >= length - 1;
}

bool secret_name_is_switch(const char *name, size_t length) {
    char words[NAME_WORDS_SIZE];
    const size_t last = (size_t)(name_split(words, name, length) - words);
    words[last > 0 ? last - 1 : 0] = '\0';
    const char *space = strrchr(words, ' ');
    return word_in(space ? space + 1 : words, "show hide skip require enable disable ignore without always");
}

bool secret_is_switch(const char *value, size_t length) {
    char word[sizeof "disabled"] = "";
    for (size_t i = 0; length < sizeof word && i < length; i++) {
        word[i] = (char)tolower((unsigned char)value[i]);
    }
    return word_in(word, "true false yes no on off 0 1 none null auto always never enabled disabled");
}

size_t secret_quoted_length(const char *content, char quote) {
    size_t length = 0;
    while (content[length] && content[length] != quote && content[length] != '\n') {
        length += content[length] == '\\' && content[length + 1] ? 2 : 1;
    }
    return length;
}

struct url_login secret_url_login(const char *at) {
    const char *sign = memrchr(at, '@', strcspn(at, "/ \t\n\"'"));
    const char *colon = at + strcspn(at, ":/@[ \t\n\"'");
    /* People leave slashes in passwords unescaped. After a colon, what is not a port is a password. */
    if (!sign && *colon == ':' && !strchr("/$", colon[1 + strspn(colon + 1, "0123456789")])) {
        sign = colon + 1 + strcspn(colon + 1, "@: \t\n\"'");
    }
    if (!sign || *sign != '@') {
        return (struct url_login){0};
    }
    size_t password_length = *colon == ':' && sign > colon ? (size_t)(sign - colon - 1) : 0;
    return (struct url_login){(size_t)(colon - at), colon + 1, password_length};
}

bool secret_starts_private_key(const char *text) {
    static const char begin[] = "-----BEGIN ";
    const char *label = starts_with(text, begin) ? text + strlen(begin) : "";
    return memmem(label, strnlen(label, 32), "PRIVATE KEY", strlen("PRIVATE KEY"));
}

static size_t private_key_length(const char *text) {
    if (!secret_starts_private_key(text)) {
        return 0;
    }
    /* A search for keys has no end line, and stops at its closing quote. */
    const char *end = text;
    while (*end && *end != '"' && *end != '\'' && !starts_with(end, "-----END ")) {
        end++;
    }
    return (size_t)(end - text);
}

size_t secret_shape(const char *text) {
    static const char *const prefixes[] = {
        "ghp_",     "gho_",     "ghu_",     "ghs_",  "ghr_",  "github_pat_", "glpat-", "sk-",
        "sk_live_", "sk_test_", "rk_live_", "xoxb-", "xoxp-", "xoxa-",       "xoxs-",  "xapp-",
        "AKIA",     "ASIA",     "AIza",     "ya29.", "npm_",  "pypi-",       "hf_",    "gsk_",
        "xai-",     "dop_v1_",  "hvs.",     "SG.",   "eyJ",   "whsec_"};
    enum { SHORTEST = 16 };
    if (text[0] == '-') {
        return private_key_length(text);
    }
    for (size_t i = 0; i < COUNT(prefixes); i++) {
        if (text[0] != prefixes[i][0] || !starts_with(text, prefixes[i])) {
            continue;
        }
        /* Names such as npm_config_cache_folder have the prefix, but neither digits nor capitals. */
        bool dotted = text[0] == 'e' || ends_with(prefixes[i], ".");
        bool random = false;
        size_t start = strlen(prefixes[i]);
        size_t end = start;
        for (unsigned char c;
             isalnum(c = (unsigned char)text[end]) || c == '_' || c == '-' || (dotted && c == '.'); end++) {
            random = random || isdigit(c) || isupper(c);
            if (!random && end - start > LONGEST_SPLIT_NAME) {
                break;
            }
        }
        bool one_piece = end - start >= 2 * (size_t)SHORTEST && !memchr(text + start, '_', end - start) &&
                         !memchr(text + start, '-', end - start);
        return (random && end - start >= SHORTEST) || one_piece ? end : 0;
    }
    return 0;
}

const struct secret_option *secret_option_of(const char *word) {
    static const struct secret_option options[] = {
        {"curl", "-u -U --user --proxy-user", "-u", true},
        {"http https xh", "-a", NULL, true},
        {"mysql mysqldump mysqladmin mariadb mariadb-dump 7z 7za", "", "-p", false},
        {"sshpass login mongo mongosh mongodump mongorestore", "-p", "-p", false},
        {"redis-cli valkey-cli", "-a", NULL, false},
        {"zip unzip sqlcmd mosquitto_pub mosquitto_sub", "-P", NULL, false},
        {"ldapsearch ldapadd ldapmodify", "-w", NULL, false},
        {"openssl", "-k -K", NULL, false},
        {"twine", "-p", NULL, false},
        {"secret", "-b --body", NULL, false},
    };
    const char *name = path_basename(word);
    for (size_t i = 0; i < COUNT(options); i++) {
        if (word_in(name, options[i].programs)) {
            return &options[i];
        }
    }
    return NULL;
}
