#include <criterion/criterion.h>
#include <stdlib.h>
#include <unistd.h>

#include "policy/base/path.h"
#include "policy/base/table.h"
#include "policy/base/text.h"

Test(text, hidden_characters_become_visible) {
    struct text text = {0};
    text_add_visible(
        &text,
        "a\n\x1b[2J\xff\xc2\x9b\xe2\x80\xae\xc3\xa9\xed\xa0\x80"); // NOLINT(misc-misleading-bidirectional)
    cr_assert_str_eq(text.data, "a\\n\\x1b[2J\\xff\\u009b\\u202e\xc3\xa9\\xed\\xa0\\x80");
    text_free(&text);
}

Test(text, argv_is_quoted_only_where_needed) {
    struct text text = {0};
    text_add_argv(&text, (const char *[]){"ls", "-l", "it's", "", "a b", NULL});
    cr_assert_str_eq(text.data, "ls -l 'it'\\''s' '' 'a b'");
    text_free(&text);
}

Test(text, word_in_matches_whole_words) {
    cr_assert(word_in("rm", "rmdir rm"));
    cr_assert_not(word_in("rm", "rmdir arm"));
    cr_assert_not(word_in("a b", "a b"));
}

Test(path, join_normalises) {
    struct arena arena = {0};
    cr_assert_str_eq(path_join(&arena, "/a/b", "../c//./d/"), "/a/c/d");
    cr_assert_str_eq(path_join(&arena, "/a", "/../.."), "/");
    cr_assert_str_eq(path_below("/a/b", "/a"), "b");
    cr_assert_null(path_below("/ab", "/a"));
    arena_free(&arena);
}

Test(path, resolve_follows_dangling_links) {
    struct arena arena = {0};
    char template[] = "/tmp/permwrap-test-XXXXXX";
    const char *root = path_resolve(&arena, mkdtemp(template));
    const char *link = path_join(&arena, root, "link");
    cr_assert_eq(symlink("new/file", link), 0);
    cr_expect_str_eq(path_resolve(&arena, link), path_join(&arena, root, "new/file"));
    cr_expect_str_eq(path_resolve(&arena, arena_printf(&arena, "%s/no/../link/..", root)),
                     path_join(&arena, root, "new"));
    unlink(link);
    rmdir(root);
    arena_free(&arena);
}

Test(table, keeps_every_key_as_it_grows) {
    struct arena arena = {0};
    struct table table = {0};
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 1000; i++) {
            cr_assert_eq(table_add(&table, &arena, arena_printf(&arena, "%d", i)), round == 0);
        }
    }
    cr_assert_null(table_find(&table, "1000"));
    arena_free(&arena);
}
