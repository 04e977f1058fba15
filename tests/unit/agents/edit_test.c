#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "policy/base/text.h"
#include "policy/config/document.h"
#include "supervisor/agents/edit.h"

static const char *const KEY[] = {"new", NULL};
static const char *const LIST[] = {"list", NULL};

static const char *gap(unsigned *seed) {
    static const char *const gaps[] = {"", " ", "\n  ", "\r\n\t", " /* \"}, */ ", " // ],\"\n"};
    return gaps[(size_t)rand_r(seed) % COUNT(gaps)];
}

static void add_container(struct text *text, unsigned *seed, bool object, int depth) {
    static const char *const atoms[] = {"1.50", "true", "\"a\\\"}//\\\\\"", "12345678901234567890"};
    text_addf(text, "%s%s", object ? "{" : "[", gap(seed));
    for (int left = rand_r(seed) % 3 + (depth == 0); left > 0; left--) {
        bool is_list = depth == 0 && left == 1;
        if (object) {
            text_addf(text, "\"%s%.*d\"%s:%s", is_list ? "list" : "new", !is_list, is_list ? 0 : left,
                      gap(seed), gap(seed));
        }
        if (is_list || (depth < 2 && rand_r(seed) % 2)) {
            add_container(text, seed, !is_list && rand_r(seed) % 2, depth + 1);
        } else {
            text_add(text, atoms[(size_t)rand_r(seed) % COUNT(atoms)]);
        }
        text_addf(text, "%s%s%s", gap(seed), left > 1 || rand_r(seed) % 3 == 0 ? "," : "", gap(seed));
    }
    text_add(text, object ? "}" : "]");
}

static bool is_ours(const char *element, const void *context) {
    return strcmp(element, context) == 0;
}

static void assert_valid(const struct settings_file *file) {
    struct document document = {.file = "test", .text = arena_strdup(file->arena, file->text)};
    struct error error;
    cr_assert_eq(jsonc_parse(&document, file->arena, &error), 0, "%s\n%s", error.text, file->text);
    cJSON_Delete(document.root);
}

static const char *without_blanks(struct arena *arena, const char *text) {
    char *dense = arena_strdup(arena, text);
    char *end = dense;
    for (; *text; text++) {
        *end = *text;
        end += !strchr(" \t\r\n", *text);
    }
    *end = '\0';
    return dense;
}

Test(edit, adding_and_removing_keeps_every_value_and_comment) {
    unsigned seed = 3;
    for (int round = 0; round < 2000; round++) {
        struct arena arena = {0};
        struct text original = {0};
        add_container(&original, &seed, true, 0);
        struct settings_file file = {.arena = &arena, .text = original.data};
        cr_assert(edit_set(&file, KEY, "\"x\"") && edit_put(&file, LIST, is_ours, "7", "7"), "%s", file.text);
        assert_valid(&file);
        cr_assert_str_eq(edit_get(&file, KEY), "\"x\"");
        cr_assert_not_null(edit_find(&file, LIST, is_ours, "7"));
        edit_remove(&file, KEY);
        edit_put(&file, LIST, is_ours, "7", NULL);
        assert_valid(&file);
        cr_assert_str_eq(without_blanks(&arena, file.text), without_blanks(&arena, original.data));
        text_free(&original);
        arena_free(&arena);
    }
}

Test(edit, removes_a_first_member_and_refuses_another_shape) {
    struct arena arena = {0};
    struct settings_file file = {.arena = &arena, .text = "{\n  \"new\": 1,\n  \"list\": 2\n}"};
    edit_remove(&file, KEY);
    cr_assert_str_eq(file.text, "{\n  \"list\": 2\n}");
    cr_assert_not(edit_put(&file, LIST, is_ours, "7", "7"));
    cr_assert_not(edit_set(&file, (const char *[]){"list", "inner", NULL}, "1"));
    arena_free(&arena);
}
