#include "policy/rules/stand_in.h"

#include <string.h>

#include "policy/base/table.h"

/* So many letters do not turn up in a header by chance. */
enum { SHORTEST = 16, GROUP = 4 };

static const char HEX[] = "0123456789abcdef";
static const char LETTERS[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

static const char MARK[] = "permwrap";
static const char HEX_MARK[sizeof MARK] = "7065726d";
#define BASE64_MARK "cGVybXdyYXA"

bool stand_in_is_in(const char *text, size_t length) {
    return memmem(text, length, MARK, strlen(MARK)) || memmem(text, length, HEX_MARK, strlen(HEX_MARK)) ||
           memmem(text, length, BASE64_MARK, strlen(BASE64_MARK));
}

/* A step of Knuth's MMIX generator. It need not be hard to guess: a stand-in is good only inside a run. */
static size_t pick(uint64_t *state, size_t count) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*state >> 33) % count;
}

const char *stand_in_for(struct arena *arena, const char *name, const char *token, size_t prefix_length) {
    const char *rest = token + prefix_length;
    size_t length = strlen(rest);
    bool is_hex = length >= 2 * (size_t)SHORTEST && !rest[strspn(rest, "0123456789abcdef-")];
    const char *letters = is_hex ? HEX : LETTERS;
    length = length < SHORTEST ? SHORTEST : length;
    char *made = arena_alloc(arena, prefix_length + length + 1);
    char *end = mempcpy(made, token, prefix_length);
    uint64_t state = table_hash(name);
    for (size_t i = 0; i < length; i++) {
        end[i] = (char)(is_hex && rest[i] == '-' ? '-' : letters[pick(&state, strlen(letters))]);
    }
    memcpy(end, is_hex ? HEX_MARK : MARK, sizeof MARK - 1);
    return made;
}

const char *stand_in_for_base64(struct arena *arena, const char *name, const char *token, bool is_login) {
    /* "permwrap:" or "permwrap-", and then groups of three letters. */
    static const char groups[] = "YWJjZGVmZ2hpamtsbW5vcHFyc3R1dnd4QUJDREVGR0hJSktMTU5PUFFSU1RVVldY";
    const char *start = is_login ? BASE64_MARK "6" : BASE64_MARK "t";
    size_t length = strlen(token) / GROUP * GROUP;
    length = length < 2 * (size_t)SHORTEST ? 2 * (size_t)SHORTEST : length;
    char *made = arena_alloc(arena, length + 1);
    uint64_t state = table_hash(name);
    for (char *end = stpcpy(made, start); end < made + length;) {
        end = mempcpy(end, groups + pick(&state, strlen(groups) / GROUP) * GROUP, GROUP);
    }
    return made;
}
