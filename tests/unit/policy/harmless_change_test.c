#include "policy/decide/harmless_change.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "policy/base/text.h"

static const struct places PLACES = {
    .home = "/no/home", .cwd = "/no/home/p", .project = "/no/home/p", .temp_dir = "/no/tmp"};

/* Single quotes stand for double ones. */
static const char *quoted(struct arena *arena, const char *text) {
    char *copy = arena_strdup(arena, text);
    for (char *at = copy; (at = strchr(at, '\''));) {
        *at = '"';
    }
    return copy;
}

static bool is_harmless(enum agent_id id, const char *name, const char *before, const char *after) {
    struct arena arena = {0};
    clearenv();
    const struct agent_rights rights = rights_of_agent(&arena, &PLACES, profile_of(&AGENTS[id]));
    const struct settings_change change = {path_join(&arena, PLACES.home, name), quoted(&arena, before),
                                           quoted(&arena, after)};
    bool answer = settings_change_is_harmless(&rights, &arena, &change);
    arena_free(&arena);
    return answer;
}

static bool in_toml(const char *before, const char *after) {
    return is_harmless(AGENT_CODEX, ".codex/config.toml", before, after);
}

static bool in_json(const char *before, const char *after) {
    return is_harmless(AGENT_GEMINI, ".gemini/settings.json", before, after);
}

Test(harmless_change, toml) {
    cr_assert(in_toml("", "model = 'a'\n\n[tui]\ntheme = 'b'\n"));
    cr_assert(in_toml("[s]\nx = [\n1]\n",
                      "model='a'\n[s]\nx = [\n1]\n[projects.'/no/home/p']\ntrust_level = 'trusted'"));
    cr_assert_not(in_toml("", "[projects.'/no/home']\ntrust_level = 'trusted'"));
    cr_assert_not(in_toml("", "notify = ['x']"));
    cr_assert_not(in_toml("", "[mcp_servers.a]\nmodel = 'a'"));
    cr_assert_not(in_toml("", "model = 'a\\'\nnotify = 'x'"));
    cr_assert_not(in_toml("", "tui = {a = 1}"));
    cr_assert_not(in_toml("", "model = 'a'\rnotify = ['x']"));
    cr_assert_not(in_toml("[a]\nenabled = false\n", "[a]\n[b]\nenabled = false\n"));
    cr_assert_not(in_toml("[[a]]\nx = 1\n", "[[a]]\n[[a]]\nx = 1\n"));
    cr_assert_not(in_toml("x = '''\n'''\n", "x = '''\nmodel = '$(run)'\n'''\n"));
}

Test(harmless_change, json) {
    cr_assert(in_json("{'a': 1} // mine", "{'a': 1, /* new */ 'ui': {'theme': 'x'}}"));
    cr_assert_not(in_json("{}", "{'hooks': {'a': []}, 'hooks': {}}"));
    cr_assert_not(in_json("{}", "{// \r'hooks': {'a': 1}\n}"));
    cr_assert_not(in_json("{}", "{'ui': {'a': 1}} {'hooks': 1}"));
    cr_assert_not(in_json("{'a': {'b': 1}}", "{'a.b': 1}"));
    cr_assert_not(in_json("{'hooks': 'x'}", "{'hooks': 'x\\u0000y'}"));
    cr_assert_not(in_json("{", "{}"));
    cr_assert_not(
        is_harmless(AGENT_GEMINI, ".gemini/trustedFolders.json", "", "{'/no/home/p': 'TRUST_PARENT'}"));
    cr_assert_not(is_harmless(AGENT_GEMINI, ".gemini/other.json", "{}", "{}"));
}

/* A change is harmless exactly if it adds, removes and alters none of the other members. */
Test(harmless_change, of_random_members) {
    static const char *const members[] = {"'mcpServers': {'s': {'command': '%u'}}",
                                          "'tools': {'allowed': ['%u']}", "'ui': {'theme': '%u'}",
                                          "'model': {'name': '%u'}"};
    enum { RISKY = 2 };
    unsigned seed = 17;
    for (int round = 0; round < 500; round++) {
        struct text files[2] = {{0}, {0}};
        bool differs = false;
        for (size_t i = 0; i < COUNT(members); i++) {
            const unsigned values[] = {(unsigned)rand_r(&seed) % 3, (unsigned)rand_r(&seed) % 3};
            differs |= i < RISKY && values[0] != values[1];
            for (size_t side = 0; side < 2; side++) {
                const char *mark = strstr(members[i], "%u");
                text_add(&files[side], i ? "" : "{");
                if (values[side]) {
                    text_addf(&files[side], "%.*s%u%s, ", (int)(mark - members[i]), members[i], values[side],
                              mark + 2);
                }
            }
        }
        text_add(&files[0], "'z': 0}");
        text_add(&files[1], "'z': 0}");
        cr_assert_eq(in_json(files[0].data, files[1].data), !differs, "%s to %s", files[0].data,
                     files[1].data);
        text_free(&files[0]);
        text_free(&files[1]);
    }
}
