/* The wildcard matcher, the index and the merge, each against a naive model. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "policy/base/text.h"
#include "policy/rules/ruleset.h"
#include "policy/rules/wildcard.h"

static unsigned seed = 20270102;
static struct arena arena;

static void free_arena(void) {
    arena_free(&arena);
}

TestSuite(rules, .fini = free_arena);

static size_t below(size_t limit) {
    return (size_t)rand_r(&seed) % limit;
}

/* A string in UTF-8 and in UTF-16. */
struct sample {
    char bytes[64];
    unsigned short units[32];
};

static struct sample random_sample(bool wildcards) {
    static const struct sample letters[] = {
        {"a", {'a'}}, {"b", {'b'}},  {"a", {'a'}},    {" ", {' '}},
        {"/", {'/'}}, {"é", {0xE9}}, {"€", {0x20AC}}, {"😀", {0xD83D, 0xDE00}},
        {"*", {'*'}}, {"*", {'*'}},  {"*", {'*'}},    {"?", {'?'}},
        {"?", {'?'}},
    };
    struct sample sample = {0};
    char *byte = sample.bytes;
    unsigned short *unit = sample.units;
    for (size_t left = below(7); left > 0; left--) {
        const struct sample *letter = &letters[below(wildcards ? COUNT(letters) : 9)];
        byte = stpcpy(byte, letter->bytes);
        for (const unsigned short *at = letter->units; *at; at++) {
            *unit++ = *at;
        }
    }
    return sample;
}

static bool naive_match(const unsigned short *pattern, const unsigned short *text) {
    if (!*text && (!*pattern || (pattern[0] == ' ' && pattern[1] == '*' && !pattern[2]))) {
        return true;
    }
    if (*pattern == '*') {
        return naive_match(pattern + 1, text) || (*text && naive_match(pattern, text + 1));
    }
    return *pattern && *text && (*pattern == '?' || *pattern == *text) && naive_match(pattern + 1, text + 1);
}

Test(rules, wildcards_agree_with_a_naive_matcher) {
    int matches = 0;
    for (int round = 0; round < 400000; round++) {
        struct sample pattern = random_sample(true);
        struct sample text = random_sample(false);
        bool expected = naive_match(pattern.units, text.units);
        matches += expected;
        if (wildcard_match(pattern.bytes, text.bytes) != expected ||
            (expected && strncmp(pattern.bytes, text.bytes, wildcard_literal_length(pattern.bytes)) != 0)) {
            cr_assert_fail("\"%s\" on \"%s\" should give %d", pattern.bytes, text.bytes, expected);
        }
    }
    cr_assert_gt(matches, 20000);
}

/* A matcher that backtracks would never finish this. */
Test(rules, many_stars_do_not_multiply_the_work, .timeout = 60) {
    struct text pattern = {0};
    for (int i = 0; i < 1000; i++) {
        text_add(&pattern, "*a?a");
    }
    text_add(&pattern, "*b*");
    char *text = memset(arena_alloc(&arena, 1000001), 'a', 1000000);
    cr_assert(wildcard_is_cheap(pattern.data));
    cr_assert_not(wildcard_match(pattern.data, text));
    text_free(&pattern);
    cr_assert_not(wildcard_is_cheap(arena_printf(&arena, "*?%.256s*", text)));
}

static const struct source SOURCES[] = {{ORIGIN_GLOBAL, NULL, "/p"},
                                        {ORIGIN_USER, NULL, "/p"},
                                        {ORIGIN_PROJECT, NULL, "/p"},
                                        {ORIGIN_AGENT, NULL, "/p"}};

Test(rules, the_index_finds_the_last_matching_rule) {
    const struct places places = {.home = "/h", .home_as_set = "/h"};
    const struct query query = {.name = "skill", .surface = SURFACE_SKILL};
    for (int round = 0; round < 500; round++) {
        struct surface surface = {.name = "skill"};
        for (size_t left = 1 + below(60); left > 0; left--) {
            struct sample pattern = random_sample(true);
            ARENA_PUSH(&arena, surface.entries, surface.count,
                       (struct entry){.pattern = arena_strdup(&arena, pattern.bytes), .source = SOURCES});
        }
        struct ruleset rules = {0};
        ruleset_add(&rules, &arena, &places, &(struct permission){&surface, 1});
        ruleset_finish(&rules, &arena);
        for (int probe = 0; probe < 100; probe++) {
            struct sample text = random_sample(false);
            size_t expected = surface.count;
            while (expected > 0 && !wildcard_match(surface.entries[expected - 1].pattern, text.bytes)) {
                expected--;
            }
            const struct rule *found = ruleset_last(&rules, &query, (const char *const[]){text.bytes, NULL});
            if ((found ? found->position : 0) != expected) {
                cr_assert_fail("round %d, \"%s\": expected rule %zu", round, text.bytes, expected);
            }
        }
    }
}

static const char *const KEYS[] = {"2", "10", "*", "a", "b *", "07", "4294967295"};
enum { INTEGER_KEYS = 2, KEY_COUNT = COUNT(KEYS) };

/* One surface as a JavaScript object: when each key was first set, and by whom last. */
struct model {
    bool is_map;
    int set_at[KEY_COUNT];
    struct entry entries[KEY_COUNT];
};

static struct surface random_surface(const struct source *source, struct model *model, int *clock) {
    struct surface surface = {.name = "bash", .is_map = below(4) > 0, .source = source};
    if (!surface.is_map || !model->is_map) {
        *model = (struct model){.is_map = surface.is_map};
    }
    bool used[KEY_COUNT] = {0};
    for (size_t left = surface.is_map ? below(6) : 1; left > 0; left--) {
        size_t key = surface.is_map ? below(KEY_COUNT) : 2;
        if (!used[key]) {
            used[key] = true;
            model->entries[key] = (struct entry){.pattern = KEYS[key], .action = below(3), .source = source};
            model->set_at[key] = model->set_at[key] ? model->set_at[key] : ++*clock;
            ARENA_PUSH(&arena, surface.entries, surface.count, model->entries[key]);
        }
    }
    return surface;
}

static size_t list_model(const struct model *model, int clock, struct entry *entries) {
    size_t count = 0;
    for (int time = 0; time <= clock; time++) {
        for (size_t key = 0; key < KEY_COUNT; key++) {
            if (model->set_at[key] && time == (key < INTEGER_KEYS ? 0 : model->set_at[key])) {
                entries[count++] = model->entries[key];
            }
        }
    }
    return count;
}

Test(rules, merging_agrees_with_javascript_objects) {
    for (int round = 0; round < 5000; round++) {
        struct model model = {0};
        int clock = 0;
        struct surface surfaces[COUNT(SOURCES)];
        struct permission scopes[COUNT(SOURCES)] = {0};
        for (size_t i = 0; i < COUNT(SOURCES); i++) {
            if (i == 0 || below(4) > 0) {
                surfaces[i] = random_surface(&SOURCES[i], &model, &clock);
                scopes[i] = (struct permission){&surfaces[i], 1};
            }
        }
        struct entry expected[KEY_COUNT];
        size_t count = list_model(&model, clock, expected);
        const struct permission merged = merge_scopes(&arena, scopes, COUNT(scopes));
        bool same =
            merged.count == 1 && merged.surfaces->count == count && merged.surfaces->is_map == model.is_map;
        for (size_t i = 0; same && i < count; i++) {
            const struct entry *got = &merged.surfaces->entries[i];
            same = got->pattern == expected[i].pattern && got->action == expected[i].action &&
                   got->source == expected[i].source &&
                   (!got->replaced || got->replaced->source < got->source);
        }
        cr_assert(same, "round %d", round);
    }
}

Test(rules, explicit_directions_follow_the_bare_surface) {
    struct entry bare[] = {{.pattern = "a", .action = ACTION_DENY}, {.pattern = "b", .action = ACTION_DENY}};
    struct entry read = {.pattern = "a", .action = ACTION_ALLOW};
    struct surface written[] = {{.name = "path_read", .is_map = true, .entries = &read, .count = 1},
                                {.name = "path", .is_map = true, .entries = bare, .count = 2}};
    const struct permission split = merge_split_directions(&arena, &(struct permission){written, 2});
    cr_assert_eq(split.count, 2);
    const struct surface *reads = permission_find(&split, "path_read");
    cr_assert_eq(reads->count, 2);
    cr_assert_str_eq(reads->entries[0].pattern, "b");
    cr_assert_eq(reads->entries[1].action, ACTION_ALLOW);
    cr_assert_eq(permission_find(&split, "path_write")->entries, bare);
}
