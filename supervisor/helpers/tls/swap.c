#include "supervisor/helpers/tls/swap.h"

#include <ctype.h>
#include <openssl/evp.h>
#include <string.h>
#include <strings.h>

#include "policy/rules/host.h"
#include "policy/rules/wildcard.h"

/* A shorter token could be a word that a download holds by chance. */
enum { SHORTEST_ECHO = 16, SPARE_ECHOES = 16 };

/* Servers store these or send them back, and none takes a token there. */
static const char NEVER_SWAPPED[] = ":* host user-agent referer origin from accept* content-* if-* range "
                                    "access-control-* sec-* x-forwarded-* x-amz-meta-* *request-id";

/* NULL unless it is base64 of a text. */
static const char *decoded(struct arena *arena, const char *text) {
    const char *padded = arena_printf(arena, "%s%.*s", text, (int)(-strlen(text) % 4), "===");
    size_t length = strlen(padded);
    char *plain = arena_alloc(arena, length + 1);
    int size = EVP_DecodeBlock((unsigned char *)plain, (const unsigned char *)padded, (int)length);
    size -= ends_with(padded, "=") + ends_with(padded, "==");
    return size > 0 && strnlen(plain, (size_t)size) == (size_t)size
               ? arena_strndup(arena, plain, (size_t)size)
               : NULL;
}

static const char *encoded(struct arena *arena, const char *plain) {
    char *text = arena_alloc(arena, 2 * strlen(plain) + sizeof "====");
    EVP_EncodeBlock((unsigned char *)text, (const unsigned char *)plain, (int)strlen(plain));
    return text;
}

/* The start that both have in common is left out, so that it need not be held back. */
static void add_echo(struct swap *swap, const char *value, const char *stand_in) {
    for (; *value && *value == *stand_in; value++) {
        stand_in++;
    }
    for (size_t i = 0; i < swap->echo_count; i++) {
        if (strcmp(swap->echoes[i].value, value) == 0) {
            return;
        }
    }
    if (strlen(value) >= SHORTEST_ECHO && strlen(value) == strlen(stand_in) &&
        swap->echo_count < swap->pair_count + SPARE_ECHOES) {
        ARENA_PUSH(&swap->arena, swap->echoes, swap->echo_count,
                   (struct swap_pair){.value = arena_strdup(&swap->arena, value),
                                      .stand_in = arena_strdup(&swap->arena, stand_in)});
    }
}

static void add_pair(struct swap *swap, struct swap_pair pair) {
    if (pair.value && pair.stand_in && pair.stand_in[0]) {
        ARENA_PUSH(&swap->arena, swap->pairs, swap->pair_count, pair);
        add_echo(swap, pair.value, pair.stand_in);
    }
}

void swap_read_order(struct swap *swap, const unsigned char *order, size_t length) {
    enum { HOST, VALUE, STAND_IN, ENCODING, FIELDS };
    struct arena *arena = &swap->arena;
    const size_t start = offsetof(struct swap_order, tokens);
    if (length < start) {
        return;
    }
    uint16_t port = 0;
    memcpy(&port, order + offsetof(struct swap_order, port), sizeof port);
    swap->port = port;
    swap->is_local = order[offsetof(struct swap_order, is_local)];
    const char *fields[FIELDS];
    for (size_t at = start, count = 0; at < length; count++) {
        const char *field = (const char *)order + at;
        size_t size = strnlen(field, length - at);
        fields[count % FIELDS] = arena_strndup(arena, field, size);
        at += size + 1;
        if (count % FIELDS == ENCODING) {
            unsigned token = (unsigned)(count / FIELDS);
            add_pair(swap, (struct swap_pair){fields[HOST], fields[VALUE], fields[STAND_IN], token});
            if (fields[ENCODING][0]) {
                add_pair(swap, (struct swap_pair){fields[HOST], decoded(arena, fields[VALUE]),
                                                  decoded(arena, fields[STAND_IN]), token});
            }
        }
    }
}

const struct swap_pair *swap_find(const struct swap *swap, const char *host) {
    for (size_t i = 0; i < swap->pair_count; i++) {
        if (same_text(swap->pairs[i].host, host)) {
            return &swap->pairs[i];
        }
    }
    return NULL;
}

static bool has_controls(const char *text) {
    while (*text && (!iscntrl((unsigned char)*text) || *text == '\t')) {
        text++;
    }
    return *text;
}

/* The one site that a request names, or NULL. A server may go by a URL in the target, and TRACE gets an echo.
 */
static const char *site_of(const struct swap *swap, struct arena *arena, const struct head *request) {
    const char *site = NULL;
    bool is_plain =
        !request->target || (request->target[0] == '/' && strcasecmp(request->method, "TRACE") != 0);
    for (size_t i = 0; is_plain && i < request->header_count; i++) {
        const struct header *header = &request->headers[i];
        is_plain = !has_controls(header->name) && !has_controls(header->value) &&
                   !(same_text(header->key, ":path") && header->value[0] != '/') &&
                   !(same_text(header->key, ":method") && strcasecmp(header->value, "TRACE") == 0);
        if (is_plain && word_in(header->key, "host :authority")) {
            const char *value = trimmed(arena, header->value);
            struct endpoint named = {0};
            is_plain = value && endpoint_parse(arena, value, &named) &&
                       (!site || same_text(site, named.host)) && (!named.port || named.port == swap->port);
            site = named.host;
        }
    }
    if (!is_plain || !site) {
        return NULL;
    }
    return (swap->verified ? same_text(site, swap->verified) : swap->is_local) ? site : NULL;
}

/* One request on its way through. */
struct passage {
    struct swap *swap;
    struct arena *arena;
    const char *site;
    enum { UNSEEN, SENT, WITHHELD } * fates; /* of each pair */
};

/* Only the first stand-in is replaced, so that a header cannot be made to grow without bounds. */
static const char *swapped(struct passage *passage, const char *text) {
    struct swap *swap = passage->swap;
    for (size_t i = 0; i < swap->pair_count; i++) {
        const struct swap_pair *pair = &swap->pairs[i];
        const char *found = strstr(text, pair->stand_in);
        if (!found || (passage->site && !same_text(pair->host, passage->site)) || has_controls(pair->value)) {
            continue;
        }
        if (passage->fates[i] == UNSEEN) {
            bool is_noted =
                swap->report(swap->context, passage->site ? SWAP_USED : SWAP_OTHER_SITE, pair->token);
            passage->fates[i] = is_noted && passage->site ? SENT : WITHHELD;
        }
        if (passage->fates[i] == SENT) {
            text = arena_printf(passage->arena, "%.*s%s%s", (int)(found - text), text, pair->value,
                                found + strlen(pair->stand_in));
        }
    }
    return text;
}

static const char *swapped_value(struct passage *passage, const char *value) {
    static const char basic[] = "Basic ";
    struct arena *arena = passage->arena;
    const char *given =
        strncasecmp(value, basic, strlen(basic)) == 0 ? trimmed(arena, value + strlen(basic)) : NULL;
    const char *login = given ? decoded(arena, given) : NULL;
    const char *real = login ? swapped(passage, login) : NULL;
    if (real == login) {
        return swapped(passage, value);
    }
    real = encoded(arena, real);
    add_echo(passage->swap, real, given);
    return arena_printf(arena, "%s%s", basic, real);
}

void swap_request(struct swap *swap, struct arena *arena, struct head *request) {
    struct passage passage = {swap, arena, site_of(swap, arena, request),
                              arena_alloc(arena, (swap->pair_count + 1) * sizeof *passage.fates)};
    for (size_t i = 0; i < request->header_count; i++) {
        struct header *header = &request->headers[i];
        if (!wildcard_in(header->key, NEVER_SWAPPED)) {
            header->value = swapped_value(&passage, header->value);
        }
    }
}

size_t swap_hide(const struct swap *swap, char *bytes, size_t length) {
    char *end = bytes + length;
    size_t held = 0;
    for (size_t i = 0; i < swap->echo_count; i++) {
        const struct swap_pair *echo = &swap->echoes[i];
        size_t size = strlen(echo->value);
        for (char *at = bytes; (at = memmem(at, (size_t)(end - at), echo->value, size));) {
            at = mempcpy(at, echo->stand_in, size);
        }
        for (size_t start = size - 1 < length ? size - 1 : length; start > held; start--) {
            held = memcmp(end - start, echo->value, start) == 0 ? start : held;
        }
    }
    return held;
}
