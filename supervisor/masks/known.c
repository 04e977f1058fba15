#include "supervisor/masks/known.h"

#include <ctype.h>
#include <string.h>

#include "policy/base/text.h"
#include "supervisor/audit/write/secrets.h"

/* A search looks at every third place, so a value is filed under the bytes at each of its first three. */
enum { HASHED_BYTES = 4, STRIDE = 3, SHORTEST_VALUE = HASHED_BYTES + STRIDE - 1, LONGEST_VALUE = 8192 };

struct known_value {
    const struct known_value *next;
    struct piece text;
    size_t offset; /* of the bytes that it is filed under */
    size_t shown;  /* how many bytes at its start only tell where a weak secret is */
};

static uint32_t hash_at(const char *at) {
    uint32_t start = 0;
    memcpy(&start, at, HASHED_BYTES);
    return start * 0x9E3779B1U >> (32 - KNOWN_HASH_BITS);
}

static void add(struct known_values *known, struct piece text, size_t shown) {
    if (text.length < SHORTEST_VALUE || text.length > LONGEST_VALUE || known->count == MOST_KNOWN_VALUES) {
        return;
    }
    for (const struct known_value *value = known->chains[hash_at(text.at) % KNOWN_CHAINS]; value;
         value = value->next) {
        if (value->text.length == text.length && memcmp(value->text.at, text.at, text.length) == 0) {
            return;
        }
    }
    text.at = arena_strndup(&known->memory, text.at, text.length);
    struct known_value *values = arena_alloc(&known->memory, STRIDE * sizeof *values);
    for (size_t offset = 0; offset < STRIDE; offset++) {
        uint32_t hash = hash_at(text.at + offset);
        const struct known_value **chain = &known->chains[hash % KNOWN_CHAINS];
        values[offset] = (struct known_value){*chain, text, offset, shown};
        *chain = &values[offset];
        known->starts[hash / 64] |= UINT64_C(1) << hash % 64;
    }
    known->count++;
}

void known_find(const struct known_values *known, struct piece text, known_visitor *found, void *context) {
    for (size_t i = 0; known->count && i + HASHED_BYTES <= text.length; i += STRIDE) {
        uint32_t hash = hash_at(text.at + i);
        if (!(known->starts[hash / 64] >> hash % 64 & 1)) {
            continue;
        }
        for (const struct known_value *value = known->chains[hash % KNOWN_CHAINS]; value;
             value = value->next) {
            size_t start = i - value->offset;
            if (value->offset <= i && value->text.length <= text.length - start &&
                memcmp(value->text.at, text.at + start, value->text.length) == 0) {
                found(context,
                      (struct piece){text.at + start + value->shown, value->text.length - value->shown});
            }
        }
    }
}

static struct piece between(const char *from, const char *to) {
    return (struct piece){from, (size_t)(to - from)};
}

static void add_url_passwords(struct known_values *known, const char *text) {
    for (const char *at = text; (at = strstr(at, "://")); at++) {
        struct url_login login = secret_url_login(at + 3);
        const struct piece password = {login.password, login.password_length};
        if (password.length && secrecy_of_password(password) == SECRECY_STRONG) {
            add(known, password, 0);
        }
    }
}

/* Such as the last part of a webhook's URL, or a line of a private key. */
static void add_random_words(struct known_values *known, struct piece text) {
    bool is_url = memmem(text.at, text.length, "://", 3);
    const char *start = text.at;
    for (const char *at = start; at <= text.at + text.length; at++) {
        if (at < text.at + text.length &&
            (isalnum((unsigned char)*at) || strchr(is_url ? "_-" : "_-+/", *at))) {
            continue;
        }
        if (value_looks_random(between(start, at)) && !value_is_placeholder(between(start, at))) {
            add(known, between(start, at), 0);
        }
        start = at + 1;
    }
}

/* As `set`, `export -p`, JSON and Python print it. */
static void add_escaped(struct known_values *known, struct piece value) {
    static const char *const ways[][2] = {{"\\\"", "\\"}, {"\\\"$`", "\\"}, {"\\'", "\\"}, {"'", "'\\'"}};
    const char *plain = arena_strndup(&known->memory, value.at, value.length);
    for (size_t i = 0; i < COUNT(ways) && strpbrk(plain, "\\\"'$`"); i++) {
        struct text escaped = {0};
        for (const char *at = plain; *at; at++) {
            text_addf(&escaped, "%s%c", strchr(ways[i][0], *at) ? ways[i][1] : "", *at);
        }
        add(known, (struct piece){escaped.data, escaped.length}, 0);
        text_free(&escaped);
    }
    /* Each has its own way to write what is not ASCII, so only the parts in between can be found. */
    for (const char *start = plain, *at = plain; at <= plain + value.length; at++) {
        if (!*at || !isascii(*at)) {
            if (at > start && (*at || start > plain) &&
                secrecy_of_password(between(start, at)) == SECRECY_STRONG) {
                add(known, between(start, at), 0);
            }
            start = at + 1;
        }
    }
}

/* `name` and `value` are parts of one text. */
static void add_setting(struct known_values *known, struct piece name, struct piece value, bool is_in_file) {
    enum secrecy secrecy = secrecy_of(name, value, is_in_file);
    if (secrecy == SECRECY_STRONG) {
        add(known, value, 0);
        add_escaped(known, value);
    } else if (secrecy == SECRECY_WEAK) {
        add(known, between(name.at, value.at + value.length), (size_t)(value.at - name.at));
        const char *plain =
            arena_printf(&known->memory, "%.*s=%.*s", (int)name.length, name.at, (int)value.length, value.at);
        add(known, (struct piece){plain, strlen(plain)}, name.length + 1);
    }
    if (is_in_file && (secrecy == SECRECY_STRONG || (!name_is_harmless(name) && !value_is_path(value)))) {
        add_random_words(known, value);
    }
}

/* Reads the value at `at`, and returns what follows it. */
static const char *read_value(const char *at, struct piece *ret_value) {
    if (*at == '"' || *at == '\'' || *at == '`') {
        *ret_value = (struct piece){at + 1, secret_quoted_length(at + 1, *at)};
        const char *end = ret_value->at + ret_value->length;
        return end + (*end != '\0');
    }
    const char *comment = strstr(at, " #");
    const char *end = comment ? comment : at + strlen(at);
    while (end > at && strchr(" \t,;", end[-1])) {
        end--;
    }
    *ret_value = between(at, end);
    return at + strlen(at);
}

/* Returns what follows the setting, or NULL if there is none at `at`. */
static const char *add_next_setting(struct known_values *known, const char *at) {
    at += strspn(at, " \t#-{[,}]");
    at += starts_with(at, "export ") ? strlen("export ") : 0;
    at += *at == '"' || *at == '\'';
    const struct piece name = {at, strcspn(at, " \t\"'=:")};
    const char *sign = at + name.length + strspn(at + name.length, " \t\"'");
    bool is_padding = sign[0] == '=' && (sign[1] == '=' || (!sign[1] && value_looks_random(name)));
    if (!name.length || (*sign != '=' && *sign != ':') || starts_with(sign, "://") || is_padding) {
        return NULL;
    }
    const char *start = sign + 1 + strspn(sign + 1, " \t");
    if (*sign == ':' && *start == '{') {
        return start;
    }
    struct piece value;
    const char *rest = read_value(start, &value);
    add_setting(known, name, value, true);
    return rest;
}

void known_add_line(struct known_values *known, struct piece line) {
    struct arena scratch = {0};
    const char *at = arena_strndup(&scratch, line.at, line.length);
    add_url_passwords(known, at);
    for (const char *next; *at && (next = add_next_setting(known, at));) {
        at = next;
    }
    add_random_words(known, (struct piece){at, strlen(at)});
    arena_free(&scratch);
}

void known_add_lone_word(struct known_values *known, const char *text) {
    const struct piece word = {text, strcspn(text, " \t\r\n=")};
    if (!text[word.length + strspn(text + word.length, "\r\n")] &&
        secrecy_of_password(word) == SECRECY_STRONG) {
        add(known, word, 0);
    }
}

void known_add_file(struct known_values *known, const char *text) {
    while (*(text += strspn(text, "\r\n"))) {
        const struct piece line = {text, strcspn(text, "\r\n")};
        known_add_line(known, line);
        text += line.length;
    }
}

void known_add_environment(struct known_values *known, const char *const *environment) {
    for (; environment && *environment; environment++) {
        const char *sign = strchr(*environment, '=');
        const struct piece name = between(*environment, sign ? sign : *environment);
        if (sign) {
            add_url_passwords(known, sign + 1);
        }
        if (!sign || !name_is_of_secret(name)) {
            continue;
        }
        if (strchr(sign, '\n') || sign[1] == '{') { /* a key file's content, which is masked line by line */
            known_add_file(known, sign + 1);
        } else {
            add_setting(known, name, (struct piece){sign + 1, strlen(sign + 1)}, false);
        }
    }
}
