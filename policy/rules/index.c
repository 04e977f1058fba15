#include "policy/rules/index.h"

#include <stdint.h>
#include <string.h>

#include "policy/rules/wildcard.h"

enum { MAX_KEY = 255, PAIR_WORDS = 4 };
enum side { SIDE_START, SIDE_END, SIDES };

/* A bit for the hash of each pair of neighbouring bytes. A long path would set most bits of a single word. */
struct pairs {
    uint64_t bits[PAIR_WORDS];
};

struct link {
    const struct rule *rule;
    const struct form *form;
    uint32_t hash;
    struct pairs pairs; /* if it is unfiled: those that a match must have */
    const struct link *earlier;
};

struct rule_index {
    const struct link **buckets;
    size_t mask;
    size_t longest[SIDES];
    uint64_t lengths[SIDES][(MAX_KEY + 1) / 64]; /* the key lengths in use, as bits */
    const struct link *unfiled;                  /* forms with a wildcard at both ends */
    bool uses_pairs;
};

static uint32_t hash_step(uint32_t hash, const char *text, size_t length, enum side side, size_t step) {
    return hash * 33 + (unsigned char)text[side == SIDE_START ? step : length - 1 - step];
}

static const struct link **bucket_of(const struct rule_index *index, uint32_t hash) {
    return &index->buckets[(hash * 0x9E3779B97F4A7C15 >> 32) & index->mask];
}

static const struct pairs NO_PAIRS;

static void add_pairs(struct pairs *pairs, const char *text, size_t length) {
    for (size_t i = 1; i < length; i++) {
        uint16_t pair = 0;
        memcpy(&pair, text + i - 1, sizeof pair);
        uint32_t bit = pair * 0x9E3779B1U >> 24;
        pairs->bits[bit / 64] |= UINT64_C(1) << bit % 64;
    }
}

static void add_required_pairs(struct pairs *pairs, const char *pattern) {
    while (*(pattern += strspn(pattern, "*?"))) {
        add_pairs(pairs, pattern, wildcard_literal_length(pattern));
        pattern += strcspn(pattern, "*?");
    }
}

static bool has_pairs(const struct pairs *pairs, const struct pairs *needed) {
    uint64_t missing = 0;
    for (size_t i = 0; i < PAIR_WORDS; i++) {
        missing |= needed->bits[i] & ~pairs->bits[i];
    }
    return !missing;
}

static void file_form(struct rule_index *index, struct link *link) {
    const char *text = link->form->text;
    size_t length = strlen(text);
    enum side side = link->form->literal ? SIDE_START : SIDE_END;
    size_t key = link->form->literal;
    while (side == SIDE_END && key < length && !strchr("*?", text[length - 1 - key])) {
        key++;
    }
    key = key < MAX_KEY ? key : MAX_KEY;
    const struct link **list = &index->unfiled;
    if (key) {
        link->hash = side;
        for (size_t i = 0; i < key; i++) {
            link->hash = hash_step(link->hash, text, length, side, i);
        }
        index->lengths[side][key / 64] |= UINT64_C(1) << key % 64;
        index->longest[side] = key > index->longest[side] ? key : index->longest[side];
        list = bucket_of(index, link->hash);
    } else {
        add_required_pairs(&link->pairs, text);
        index->uses_pairs |= !has_pairs(&NO_PAIRS, &link->pairs);
    }
    link->earlier = *list;
    *list = link;
}

const struct rule_index *index_build(struct arena *arena, const struct group *group) {
    struct rule_index *index = arena_alloc(arena, sizeof *index);
    while (index->mask < 2 * group->count) {
        index->mask = 2 * index->mask + 1;
    }
    index->buckets = arena_alloc(arena, (index->mask + 1) * sizeof(const struct link *));
    for (const struct rule *rule = group->rules; rule < group->rules + group->count; rule++) {
        struct link *links = arena_alloc(arena, rule->pattern.count * sizeof *links);
        for (size_t i = 0; i < rule->pattern.count; i++) {
            links[i] = (struct link){.rule = rule, .form = &rule->pattern.forms[i]};
            file_form(index, &links[i]);
        }
    }
    return index;
}

bool index_fits(const struct rule *rule, const struct form *form, const struct query *query,
                const char *value) {
    if (rule->pattern.shape < query->least || form->literal < query->anchor ||
        (form->running_only && !query->running)) {
        return false;
    }
    return (rule->pattern.shape == SHAPE_CATCH_ALL && !form->literal) || form_matches(form, value);
}

static const struct rule *scan(const struct link *link, uint32_t hash, const struct pairs *pairs,
                               const struct query *query, const char *value, const struct rule *best) {
    for (; link && (!best || link->rule->position > best->position); link = link->earlier) {
        if (link->hash == hash && has_pairs(pairs, &link->pairs) &&
            index_fits(link->rule, link->form, query, value)) {
            return link->rule;
        }
    }
    return best;
}

const struct rule *index_last(const struct rule_index *index, const struct query *query, const char *value,
                              const struct rule *best) {
    size_t length = strlen(value);
    for (enum side side = SIDE_START; side < SIDES; side++) {
        uint32_t hash = side;
        for (size_t key = 1; key <= length && key <= index->longest[side]; key++) {
            hash = hash_step(hash, value, length, side, key - 1);
            if (index->lengths[side][key / 64] >> key % 64 & 1) {
                best = scan(*bucket_of(index, hash), hash, &NO_PAIRS, query, value, best);
            }
        }
    }
    struct pairs pairs = NO_PAIRS;
    add_pairs(&pairs, value, index->uses_pairs ? length : 0);
    return scan(index->unfiled, 0, &pairs, query, value, best);
}
