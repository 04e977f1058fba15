#include "preload/lane/rules.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include "policy/rules/wildcard.h"
#include "preload/protocol/protocol.h"

enum { ITEM_TEXT = 1, PAIR_WORDS = 4, WORD_BITS = 64, PAIR_FACTOR = 37 };

/* A Bloom filter of the pairs of adjacent bytes in a text. A path that lacks a pair of a pattern's cannot
 * match it. */
struct pairs {
    uint64_t bits[PAIR_WORDS];
};

/* With hundreds of rules, nearly all are ruled out by their pairs, or by the two bytes that stand at known
 * places. */
struct item {
    struct pairs pairs;
    const char *text;
    unsigned literal; /* how many bytes every match starts with */
    char last_literal;
    char last; /* of every match, or 0 */
    bool is_tree;
};

static struct {
    struct item *items;
    size_t count;
    bool needs_folders; /* some exception depends on more than one name of a path */
} list;

static bool is_literal(char byte) {
    return byte != '*' && byte != '?' && byte != ' '; /* a space before a final star is optional */
}

static struct pairs pairs_of(const char *text, size_t length) {
    struct pairs pairs = {{0}};
    for (size_t i = 1; i < length; i++) {
        if (is_literal(text[i - 1]) && is_literal(text[i])) {
            unsigned bit = (unsigned char)text[i - 1] * (unsigned)PAIR_FACTOR + (unsigned char)text[i];
            pairs.bits[bit / WORD_BITS % PAIR_WORDS] |= UINT64_C(1) << (bit % WORD_BITS);
        }
    }
    return pairs;
}

static bool has_all(const struct pairs *have, const struct pairs *needed) {
    uint64_t missing = 0;
    for (size_t i = 0; i < PAIR_WORDS; i++) {
        missing |= needed->bits[i] & ~have->bits[i];
    }
    return !missing;
}

/* `*.env` and `*.env.*` do: if the latter matches across names, it matches the folder as well. */
static bool looks_at_one_name(const char *pattern) {
    const char *rest = pattern + 1 + strcspn(pattern + 1, "*?/");
    return pattern[0] == '*' && (!rest[0] || strcmp(rest, "*") == 0);
}

static void add_item(const char *line, size_t length) {
    struct item item = {.text = line + ITEM_TEXT, .is_tree = line[0] == LANE_TREE};
    item.literal = (unsigned)(item.is_tree ? length - ITEM_TEXT : wildcard_literal_length(item.text));
    item.pairs = pairs_of(item.text, length - ITEM_TEXT);
    item.last_literal = line[ITEM_TEXT + item.literal - 1];
    if (!item.is_tree && !strchr("*?", line[length - 1])) {
        item.last = line[length - 1];
    }
    list.needs_folders |= !item.is_tree && !looks_at_one_name(item.text);
    list.items[list.count++] = item;
}

bool rules_load(const char *description) {
    size_t count = 0;
    for (const char *end = description; (end = strchr(end, LANE_END)); end++) {
        count++;
    }
    size_t size = strlen(description) + 1;
    struct item *memory =
        mmap(NULL, count * sizeof *memory + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        return false;
    }
    list.items = memory;
    char *line = memcpy(memory + count, description, size);
    for (char *end; (end = strchr(line, LANE_END)); line = end + 1) {
        *end = '\0';
        if (end - line > ITEM_TEXT) {
            add_item(line, (size_t)(end - line));
        }
    }
    return true;
}

bool rules_allow(const char *real, size_t length) {
    const struct pairs pairs = pairs_of(real, length);
    bool in_tree = false;
    for (const struct item *item = list.items; length > 0 && item < list.items + list.count; item++) {
        if (item->literal > length || (item->literal && real[item->literal - 1] != item->last_literal) ||
            (item->last && real[length - 1] != item->last) || !has_all(&pairs, &item->pairs)) {
            continue;
        }
        if (item->is_tree) {
            in_tree |= memcmp(real, item->text, item->literal) == 0 &&
                       (item->literal == length || real[item->literal] == '/');
        } else if (wildcard_match(item->text, real)) {
            return false;
        }
    }
    return in_tree;
}

bool rules_allow_name(const char *name) {
    size_t length = (size_t)(strchrnul(name, '/') - name);
    if (list.needs_folders || length == 0 || name[length] || strcmp(name, "..") == 0) {
        return false;
    }
    for (const struct item *item = list.items; item < list.items + list.count; item++) {
        if (!item->is_tree && (!item->last || item->last == name[length - 1]) &&
            wildcard_match(item->text, name)) {
            return false;
        }
    }
    return true;
}
