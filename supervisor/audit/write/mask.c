/*
 * Each rule marks bytes, and the marked stretches are replaced at the end. Shell text is split into unquoted
 * words, which go through the same rules as an argv; a word with spaces is shell text in its turn.
 */
#include "supervisor/audit/write/mask.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "policy/base/text.h"
#include "supervisor/audit/write/secrets.h"

enum { MAX_DEPTH = 4, LONGEST_KNOWN = 4096, LONG_USER = 20 };

static const char BREAKS[] = " \t\r\n;&|()<>`";

struct marked {
    const char *text;
    size_t length;
    bool *secret; /* one for each byte */
};

struct scan {
    struct masker *masker;
    struct arena *arena;
    int depth;
};

/* What the earlier words of a command say about the next. */
struct context {
    const char *previous;
    const char *before_previous;
    const struct secret_option *option;
};

static bool holds_secret(const char *name, size_t length) {
    return secret_name(name, length) && !secret_name_is_switch(name, length);
}

static struct marked unmarked(struct arena *arena, const char *text) {
    size_t length = strlen(text);
    return (struct marked){text, length, arena_alloc(arena, length + 1)};
}

/* A short word or a path is not remembered: masking it everywhere would hide what the run did. */
static void learn(struct masker *masker, const char *value, size_t length) {
    bool digit = false;
    bool letter = false;
    for (size_t i = 0; i < length; i++) {
        digit = digit || isdigit((unsigned char)value[i]);
        letter = letter || isalpha((unsigned char)value[i]);
    }
    if (length < (digit && letter ? 6 : 10) || length > LONGEST_KNOWN || strchr("/~.$", value[0]) ||
        masker->known_count == MAX_KNOWN_SECRETS) {
        return;
    }
    for (size_t i = 0; i < masker->known_count; i++) {
        if (strncmp(masker->known[i], value, length) == 0 && !masker->known[i][length]) {
            return;
        }
    }
    masker->known[masker->known_count++] = arena_strndup(&masker->memory, value, length);
}

static void mark(const struct scan *scan, const struct marked *in, const char *value, size_t length) {
    static const char *const schemes[] = {"Bearer ", "Basic ", "token "};
    for (size_t i = 0; i < COUNT(schemes); i++) {
        size_t skip = strlen(schemes[i]);
        if (length >= skip && strncasecmp(value, schemes[i], skip) == 0) {
            value += skip;
            length -= skip;
        }
    }
    if (length > 0 && !secret_is_reference(value, length) && !secret_is_switch(value, length)) {
        memset(in->secret + (value - in->text), true, length);
        learn(scan->masker, value, length);
    }
}

static bool is_name_byte(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '-';
}

static size_t name_length(const char *text) {
    size_t length = 0;
    while (is_name_byte(text[length])) {
        length++;
    }
    return length;
}

/* scheme://user:password@host, or a token in place of the user. `at` follows the slashes. */
static void mark_userinfo(const struct scan *scan, const struct marked *in, const char *at) {
    const struct url_login login = secret_url_login(at);
    const bool web = (at - in->text >= 7 && starts_with(at - 7, "http")) ||
                     (at - in->text >= 8 && starts_with(at - 8, "https"));
    if (login.password_length) {
        mark(scan, in, login.password, login.password_length);
    }
    if (login.user_length >= LONG_USER || (web && !login.password_length)) {
        mark(scan, in, at, login.user_length);
    }
}

/* name=value, name: value or "name": "value" anywhere in a text. Returns where scanning goes on. */
static const char *mark_pair(const struct scan *scan, const struct marked *in, const char *name,
                             size_t length) {
    const char *after = name + length;
    const char *sign = after + (*after == '"' || *after == '\'');
    sign += *sign == ' ';
    if ((*sign != '=' && *sign != ':') || sign[1] == *sign) {
        return after;
    }
    bool header = *sign == ':' &&
                  (strncasecmp(name, "cookie:", 7) == 0 || strncasecmp(name, "authorization:", 14) == 0);
    bool parameter = name > in->text && strchr("?&.", name[-1]) && starts_with(name, "key=");
    /* auth:login is a task's name, and `TOKEN= make` has no value. */
    bool spaced = sign[1] == ' ';
    bool plausible = *sign == '=' ? !spaced || sign > after : spaced || sign > after || header;
    if (!plausible || !(parameter || holds_secret(name, length))) {
        return after;
    }
    const char *value = sign + 1 + strspn(sign + 1, " ");
    bool quoted = *value == '"' || *value == '\'';
    size_t size = quoted ? secret_quoted_length(value + 1, *value)
                         : strcspn(value, header ? "\"'\r\n" : " \t\r\n\"'\\&;,|)`");
    if (quoted && value[size + 1] != *value) {
        return after; /* The quote closes a string around the name. */
    }
    mark(scan, in, value + quoted, size);
    return value + quoted + size;
}

static void mark_shapes(const struct scan *scan, const struct marked *in) {
    for (const char *at = in->text; *at;) {
        size_t length = secret_shape(at);
        mark(scan, in, at, length);
        at += length;
        while (!length && isalnum((unsigned char)*at)) {
            at++;
        }
        at += !length && *at;
    }
}

static void mark_embedded(const struct scan *scan, const struct marked *in) {
    for (const char *at = in->text; (at = strchr(at, ':')); at++) {
        if (starts_with(at, "://")) {
            mark_userinfo(scan, in, at + 3);
        }
    }
    for (const char *at = in->text; *at;) {
        size_t length = name_length(at);
        if (length == 6 && starts_with(at, "Bearer ")) {
            size_t size = 7 + strcspn(at + 7, " \t\r\n\"'\\");
            mark(scan, in, at, size);
            at += size;
        } else {
            at = length ? mark_pair(scan, in, at, length) : at + 1;
        }
    }
}

static void mark_rest(const struct scan *scan, const struct marked *word, const char *value) {
    mark(scan, word, value, strlen(value));
}

static void mark_option_value(const struct scan *scan, const struct marked *word, struct context *context) {
    const struct secret_option *option = context->option;
    const char *value = NULL;
    /* The last letter of a group such as -sSu takes the value. */
    const char *previous = context->previous;
    const bool group = option->after_colon && previous[0] == '-' && isalpha((unsigned char)previous[1]);
    if (word_in(group ? (char[]){'-', previous[strlen(previous) - 1], '\0'} : previous, option->separate)) {
        value = word->text;
        context->option = option->after_colon ? option : NULL; /* in `sshpass -p X ssh -p 22`, 22 is a port */
    } else if (option->attached && starts_with(word->text, option->attached)) {
        value = word->text + strlen(option->attached);
    } else if (option->after_colon && starts_with(word->text, "--user=")) {
        value = word->text + strlen("--user=");
    }
    const char *colon = value && option->after_colon ? strchr(value, ':') : NULL;
    if (colon && colon[1]) {
        mark_rest(scan, word, colon + 1);
    } else if (colon || (value && !option->after_colon)) {
        mark_rest(scan, word, value);
    }
}

/* `--password X`, and `config set api_key X`. */
static bool follows_secret_name(const char *word, const struct context *context) {
    const char *name = context->previous;
    bool named = name[0] == '-' ? !name[name_length(name)] : word_in(context->before_previous, "set config");
    return named && word[0] != '-' && holds_secret(name, strlen(name));
}

/* Where the value starts in a word that is one assignment or header, in which it may hold any character. */
static const char *whole_word_value(const char *word, const struct context *context) {
    size_t length = name_length(word);
    if (starts_with(word, "--") && word[length] == '=' && !holds_secret(word, length)) {
        word += length + 1; /* --env=TOKEN=x */
        length = name_length(word);
    }
    bool header = word[length] == ':' && (starts_with(word, "-H") || word[length + 1] == ' ' ||
                                          word_in(context->previous, "-H --header"));
    length += starts_with(word + length, "+=");
    if ((word[length] != '=' && !header) || !holds_secret(word, length)) {
        return NULL;
    }
    return word + length + 1 + strspn(word + length + 1, " ");
}

static void mark_shell_text(const struct scan *scan, const struct marked *in);

static void mark_word(const struct scan *scan, const struct marked *word, struct context *context) {
    const char *previous = context->previous;
    bool script = (previous[0] == '-' && previous[1] != '-' && ends_with(previous, "c")) ||
                  strcmp(previous, "eval") == 0;
    const char *value = script ? NULL : whole_word_value(word->text, context);
    if (value || follows_secret_name(word->text, context)) {
        mark_rest(scan, word, value ? value : word->text);
    }
    if (context->option) {
        mark_option_value(scan, word, context);
    }
    if (scan->depth < MAX_DEPTH && (script || strpbrk(word->text, " \t\n"))) {
        mark_shell_text(&(struct scan){scan->masker, scan->arena, scan->depth + 1}, word);
    } else if (strpbrk(word->text, "=:")) {
        mark_embedded(scan, word);
    }
    const struct secret_option *option = word->text[0] == '-' ? NULL : secret_option_of(word->text);
    *context = (struct context){word->text, previous, option ? option : context->option};
}

/* The quote that closes the one at `open`, or NULL: an apostrophe in a here-document has none. */
static const char *closing_quote(const char *text, const char *open) {
    const bool escapes = *open == '"' || (open > text && open[-1] == '$');
    const char *at = open + 1;
    while (*at && *at != *open) {
        at += escapes && *at == '\\' && at[1] ? 2 : 1;
    }
    return *at ? at : NULL;
}

/* Copies the word at `at` without its quotes, noting each byte's offset in `text`. Returns its end. */
static const char *unquote(const char *text, const char *at, char *word, uint32_t *offsets) {
    const char *close = NULL;
    for (; *at && (close || !strchr(BREAKS, *at)); at++) {
        if (at == close) {
            close = NULL;
            continue;
        }
        if (!close && (*at == '"' || *at == '\'') && (close = closing_quote(text, at))) {
            continue;
        }
        if (*at == '\\' && at[1] && (!close || (*close == '"' && strchr("\"\\$`", at[1])))) {
            if (*++at == '\n') {
                continue;
            }
        }
        *word++ = *at;
        *offsets++ = (uint32_t)(at - text);
    }
    *word = '\0';
    return at;
}

/* `echo X | docker login --password-stdin`. `rest` follows X. */
static bool is_piped_secret(const char *rest) {
    static const char *const readers[] = {"--password-stdin", "--with-token", "sudo -S", "chpasswd"};
    rest += strspn(rest, " ");
    const size_t length = *rest == '|' ? strcspn(rest + 1, "|;&\n") : 0;
    for (size_t i = 0; length > 0 && i < COUNT(readers); i++) {
        if (memmem(rest + 1, length, readers[i], strlen(readers[i]))) {
            return true;
        }
    }
    return false;
}

static void mark_shell_text(const struct scan *scan, const struct marked *in) {
    mark_embedded(scan, in);
    /* The words stand one after another, since the context points at earlier ones. */
    char *words = arena_alloc(scan->arena, in->length + 2);
    bool *secret = arena_alloc(scan->arena, in->length + 1);
    uint32_t *offsets = arena_alloc(scan->arena, (in->length + 1) * sizeof *offsets);
    struct context context = {"", "", NULL};
    for (const char *at = in->text; *at;) {
        if (strchr(BREAKS, *at) || starts_with(at, "\\\n")) {
            context = strchr(" \t\\", *at) ? context : (struct context){"", "", NULL};
            at += *at == '\\' ? 2 : 1;
            continue;
        }
        at = unquote(in->text, at, words, offsets);
        struct marked word = {words, strlen(words), secret};
        if ((word_in(context.previous, "echo printf") || word_in(context.before_previous, "echo printf")) &&
            is_piped_secret(at)) {
            mark_rest(scan, &word, word.text);
        }
        mark_word(scan, &word, &context);
        for (size_t i = 0; i < word.length; i++) {
            /* Quotes between two secret bytes go too, so that one secret gives one mask. */
            size_t from = i > 0 && secret[i - 1] ? offsets[i - 1] : offsets[i];
            if (secret[i]) {
                memset(in->secret + from, true, offsets[i] - from + 1);
            }
        }
        memset(secret, false, word.length);
        words += word.length + 1;
    }
}

static const char *render(const struct scan *scan, const struct marked *in) {
    mark_shapes(scan, in);
    for (size_t i = 0; i < scan->masker->known_count; i++) {
        const char *known = scan->masker->known[i];
        for (const char *at = in->text; (at = strstr(at, known)); at += strlen(known)) {
            memset(in->secret + (at - in->text), true, strlen(known));
        }
    }
    if (!memchr(in->secret, true, in->length)) {
        return in->text;
    }
    char *masked = arena_alloc(scan->arena, 2 * in->length + sizeof MASK);
    char *end = masked;
    for (size_t i = 0; i < in->length; i++) {
        if (!in->secret[i]) {
            *end++ = in->text[i];
        } else if (!in->secret[i + 1]) {
            end = stpcpy(end, MASK);
        }
    }
    return masked;
}

void mask_learn_environment(struct masker *masker, char *const *environment) {
    for (; environment && *environment; environment++) {
        const char *sign = strchr(*environment, '=');
        if (sign && holds_secret(*environment, (size_t)(sign - *environment))) {
            learn(masker, sign + 1, strlen(sign + 1));
        }
    }
}

const char *mask_text(struct masker *masker, struct arena *arena, const char *text) {
    const struct scan scan = {masker, arena, 0};
    struct marked in = unmarked(arena, text);
    mark_shell_text(&scan, &in);
    return render(&scan, &in);
}

const char *mask_name(struct masker *masker, struct arena *arena, const char *name) {
    struct marked in = unmarked(arena, name);
    return render(&(struct scan){masker, arena, 0}, &in);
}

const char **mask_argv(struct masker *masker, struct arena *arena, const char *const *argv) {
    const struct scan scan = {masker, arena, 0};
    size_t count = 0;
    while (argv[count]) {
        count++;
    }
    struct marked *words = arena_alloc(arena, count * sizeof *words);
    struct context context = {"", "", NULL};
    for (size_t i = 0; i < count; i++) {
        words[i] = unmarked(arena, argv[i]);
        mark_word(&scan, &words[i], &context);
    }
    const char **masked = arena_alloc(arena, (count + 1) * sizeof *masked);
    for (size_t i = 0; i < count; i++) {
        masked[i] = render(&scan, &words[i]);
    }
    return masked;
}
