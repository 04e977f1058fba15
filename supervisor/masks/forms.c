#include "supervisor/masks/forms.h"

#include <ctype.h>
#include <string.h>

#include "policy/base/name_words.h"
#include "policy/base/text.h"
#include "supervisor/audit/write/secrets.h"

enum {
    SHORTEST_TOKEN = 20,
    SHORTEST_SETTING = 8,
    LONGEST_SETTING = 1024,
    SHORTEST_KEY_LINE = 16,
    KEY_REACH = 256
};

struct search {
    const char *start;
    const char *end;
    known_visitor *found;
    void *context;
};

static bool is_word_byte(char byte) {
    /* A bit for each of - . 0-9, and of A-Z _ a-z: this is asked of most bytes of a text. */
    static const uint64_t bits[4] = {0x03FF600000000000, 0x07FFFFFE87FFFFFE};
    return bits[(unsigned char)byte / 64] >> (unsigned char)byte % 64 & 1;
}

static void report_secret(const struct search *search, struct piece secret) {
    search->found(search->context, secret);
}

static void find_in_url(const struct search *search, const char *after_slashes) {
    const struct url_login login = secret_url_login(after_slashes);
    const struct piece user = {after_slashes, login.user_length};
    const struct piece password = {login.password, login.password_length};
    enum secrecy secrecy = password.length ? secrecy_of_password(password) : SECRECY_NONE;
    /* host:PORT/@scope is no login, and neither is a regular expression for one. */
    bool is_doubtful = password.length && strcspn(password.at, "/\\") < password.length;
    if (secrecy == SECRECY_STRONG || (secrecy == SECRECY_WEAK && !is_doubtful)) {
        report_secret(search, password);
    }
    if (value_looks_random(user) && !value_is_placeholder(user)) {
        report_secret(search, user);
    }
}

/* The name before `sign`, less the dash of an option or of a removed line. */
static struct piece name_before(const struct search *search, const char *sign) {
    const char *end = sign - (sign > search->start && sign[-1] == ' ');
    const char *at = end;
    while (at > search->start && end - at < LONGEST_SPLIT_NAME && is_word_byte(at[-1])) {
        at--;
    }
    at += at < end && *at == '-';
    return (struct piece){at, (size_t)(end - at)};
}

static bool is_upper_case(struct piece name) {
    for (size_t i = 0; i < name.length; i++) {
        if (islower((unsigned char)name.at[i])) {
            return false;
        }
    }
    return true;
}

/*
 * API_KEY=1a2b3c4d, as `env` prints it and an old .env has it; or an unquoted key as all the rest of a line,
 * as in a credentials file. Neither is how source code looks.
 */
static void find_in_setting(const struct search *search, const char *sign) {
    bool is_tight = *sign == '=' && sign[1] != ' ' && sign > search->start && sign[-1] != ' ';
    const char *at = sign + 1 + (sign[1] == ' ');
    bool is_quoted = *at == '"' || *at == '\'';
    at += is_quoted;
    size_t length = 0;
    while (length < LONGEST_SETTING &&
           (is_word_byte(at[length]) || (at[length] && strchr("+/!@#%^*~", at[length])))) {
        length++;
    }
    for (int padding = 0; padding < 2 && at[length] == '='; padding++) {
        length++;
    }
    const struct piece value = {at, length};
    if (length < SHORTEST_SETTING || length >= LONGEST_SETTING || !strchr(" \t\r\n\033\"';&", at[length])) {
        return;
    }
    const struct piece name = name_before(search, sign);
    bool is_variable = is_tight && is_upper_case(name) && value_has_letter_and_digit(value);
    if ((is_variable || (!is_quoted && strchr("\r\n\033", at[length]) && value_looks_random(value))) &&
        name_is_of_secret(name) && !value_is_placeholder(value) && !value_is_path(value)) {
        report_secret(search, value);
    }
}

/* As git's `http.extraHeader` has it, and `curl -v` prints it. */
static void find_in_header(const struct search *search, const char *colon) {
    static const char name[] = "authorization";
    if ((size_t)(colon - search->start) < strlen(name) ||
        strncasecmp(colon - strlen(name), name, strlen(name)) != 0) {
        return;
    }
    const char *at = colon + strlen(": ");
    while (isalpha((unsigned char)*at)) {
        at++;
    }
    struct piece value = {at + 1, 0};
    while (*at == ' ' && (is_word_byte(value.at[value.length]) ||
                          (value.at[value.length] && strchr("+/=", value.at[value.length])))) {
        value.length++;
    }
    if (value_looks_random(value) && !value_is_placeholder(value)) {
        report_secret(search, value);
    }
}

static void find_after_signs(const struct search *search, char sign) {
    for (const char *at = search->start; (at = memchr(at, sign, (size_t)(search->end - at))); at++) {
        if (sign == ':' && at[1] == '/' && at[2] == '/') {
            find_in_url(search, at + 3);
        } else if (at > search->start && (sign == '=' || at[1] == ' ') &&
                   (is_word_byte(at[-1]) || (at[-1] == ' ' && sign == '='))) {
            find_in_setting(search, at);
            if (sign == ':') {
                find_in_header(search, at);
            }
        }
    }
}

/* Names of packages and functions have the prefixes too, and all base64 of JSON starts as a JWT does. */
static bool is_token(struct piece token) {
    const char *dot = memchr(token.at, '.', token.length);
    bool is_base64 = token.at[0] == 'e' ? !dot || !starts_with(dot, ".eyJ")
                                        : token.at[0] == 'A' && strchr("+/=", token.at[token.length]) &&
                                              token.at[token.length];
    return !is_base64 && (value_longest_run(token) >= SHORTEST_TOKEN || value_looks_random(token)) &&
           !value_is_placeholder(token);
}

static void find_in_word(const struct search *search, const char *at, const char *end) {
    while (end - at >= SHORTEST_TOKEN) {
        const struct piece token = {at, *at == '-' ? 0 : secret_shape(at)};
        if (token.length && is_token(token)) {
            report_secret(search, token);
        }
        at += token.length;
        while (at < end && isalnum((unsigned char)*at)) {
            at++;
        }
        at += at < end;
    }
}

/* Looks backwards from where a word would have to reach, and so passes over most bytes. */
static void find_tokens(const struct search *search) {
    for (const char *start = search->start; search->end - start >= SHORTEST_TOKEN;) {
        const char *at = start + SHORTEST_TOKEN;
        while (at > start && is_word_byte(at[-1])) {
            at--;
        }
        if (at == start) {
            for (at += SHORTEST_TOKEN; is_word_byte(*at); at++) {
            }
            /* The end of a colour's escape is a letter too. */
            bool is_coloured = start > search->start && (start[-1] == '[' || start[-1] == ';');
            const char *digits_end = start + strspn(start, "0123456789");
            find_in_word(search, is_coloured && *digits_end == 'm' ? digits_end + 1 : start, at);
        }
        start = at;
    }
}

/* Only the base64 goes, so that line numbers and a diff's signs stay. Returns where the key ends. */
static const char *find_in_key(const struct search *search, const char *at, size_t *reach) {
    while (at < search->end && *reach && !starts_with(at, "-----END ")) {
        struct piece run = {at, 0};
        while (isalnum((unsigned char)at[run.length]) || at[run.length] == '/' ||
               (run.length && (at[run.length] == '+' || at[run.length] == '='))) {
            run.length++;
        }
        size_t step = run.length ? run.length : 1 + (size_t)starts_with(at, "\\n");
        *reach -= step < *reach ? step : *reach;
        if (run.length >= SHORTEST_KEY_LINE &&
            (run.length > 2 * (size_t)SHORTEST_TOKEN || value_looks_random(run))) {
            report_secret(search, run);
            *reach = KEY_REACH;
        }
        at += step;
    }
    *reach = at < search->end ? 0 : *reach;
    return at;
}

static void find_private_keys(const struct search *search, size_t *reach) {
    static const char begin[] = "-----BEGIN ";
    for (const char *at = find_in_key(search, search->start, reach);
         (at = memmem(at, (size_t)(search->end - at), begin, strlen(begin)));) {
        *reach = secret_starts_private_key(at) ? KEY_REACH : 0;
        at = find_in_key(search, at + strlen(begin), reach);
    }
}

void forms_find(struct piece text, size_t *key_reach, known_visitor *found, void *context) {
    const struct search search = {text.at, text.at + text.length, found, context};
    find_after_signs(&search, '=');
    find_after_signs(&search, ':');
    find_tokens(&search);
    find_private_keys(&search, key_reach);
}
