/* Decisions about the files of running processes, and the approvals that answer them. */
#include <criterion/criterion.h>

#include "policy/base/text.h"
#include "policy/config/approvals.h"
#include "policy/config/path_rules.h"
#include "policy/decide/explain.h"
#include "policy/decide/files/file.h"
#include "policy/decide/offer.h"
#include "policy/knowledge/baseline.h"
#include "tests/unit/policy/scratch.h"

TestSuite(files, .init = scratch_start, .fini = scratch_end);

struct file_request {
    const char *real;
    const char *called;
    const char *typed;
    unsigned access;
    bool baseline;
};

static struct decision decide(const struct judge *given, struct file_request request) {
    const struct file_facts facts = {.route = request.typed ? ROUTE_COMMAND : ROUTE_SYSCALL,
                                     .real = scratch_path(request.real),
                                     .called = request.called ? scratch_path(request.called) : NULL,
                                     .typed = request.typed};
    struct baseline baseline = {.places = policy_places(given->policy)};
    baseline_add_real(&baseline, &scratch.arena, facts.real,
                      (struct baseline_entry){.access = ACCESS_READ | ACCESS_WRITE});
    struct judge judge = *given;
    judge.baseline = request.baseline ? &baseline : NULL;
    struct ruling ruling = RULING_EMPTY;
    decide_file(&judge, &facts, request.access ? request.access : ACCESS_READ, &ruling);
    return ruling.deciding;
}

#define DECIDE(...) decide(&judge, (struct file_request){.real = __VA_ARGS__})
#define EXPECT(wanted, ...) cr_expect_str_eq(action_name(DECIDE(__VA_ARGS__).action), wanted)

Test(files, relative_rules_bind_processes) {
    struct judge judge =
        scratch_judge("{'permission': {'*': 'allow', 'path': {'secrets/*': 'deny', "
                      "'./keys/*': 'deny', '../other/*': 'ask', './secrets/pub': 'allow'}}}");
    EXPECT("deny", "home/project/secrets/a");
    EXPECT("deny", "home/project/keys/a");
    EXPECT("ask", "home/other/a");
    EXPECT("allow", "home/project/secrets/pub");
    EXPECT("allow", "home/project/src/secrets/a");
}

Test(files, starting_in_a_subfolder_escapes_no_deny) {
    scratch_write("home/project/.git/HEAD", "");
    scratch_enter("home/project/secrets");
    struct judge judge = scratch_judge("{'permission': {'*': 'allow', 'path': {'secrets/*': 'deny'}}}");
    EXPECT("deny", "home/project/secrets/a");
}

Test(files, an_ancestor_anchors_its_own_patterns) {
    scratch_write(SCRATCH_PROJECT, "{'permission': {'path': {'sub/key': 'deny', 'x': 'deny'}}}");
    scratch_write("home/project/sub/.pi/extensions/pi-permission-system/config.json",
                  "{'permission': {'path': {'x': 'ask'}}}");
    scratch_enter("home/project/sub");
    struct judge judge = scratch_judge("{'permission': {'*': 'allow'}}");
    EXPECT("deny", "home/project/sub/key");
    EXPECT("deny", "home/project/x");
    EXPECT("ask", "home/project/sub/x");
}

Test(files, a_wildcard_in_the_project_name_is_literal) {
    scratch_enter("home/a*");
    struct judge judge = scratch_judge("{'permission': {'*': 'allow', 'path': {'key': 'deny'}}}");
    EXPECT("deny", "home/a*/key");
    EXPECT("allow", "home/ab/key");
}

Test(files, the_name_as_called_only_tightens) {
    struct judge judge =
        scratch_judge("{'permission': {'*': 'allow', 'path': {'*.env': 'deny', 'pub/*': 'allow'}}}");
    EXPECT("deny", "home/project/plain", .called = "home/project/.env");
    EXPECT("deny", "home/project/.env", .called = "home/project/pub/a");
}

Test(files, anchors_follow_only_links_that_a_command_cannot_plant) {
    scratch_link("home/notes", "disk/notes");
    scratch_link("home/vault", "disk/notes/vault");
    scratch_link("home/project/docs", "disk/a");
    scratch_link("home/out/next", "disk/b");
    scratch_link("home/via", "home/project/docs");
    struct judge judge = scratch_judge("{'permission': {'external_directory': {'~/notes/*': 'allow', "
                                       "'~/vault/*': 'deny', 'docs/*': 'allow', "
                                       "'~/out/*': 'allow', '~/out/next/*': 'allow', '~/via/*': 'allow'}}}");
    EXPECT("allow", "disk/notes/a");
    EXPECT("deny", "disk/notes/vault/a");
    EXPECT("ask", "disk/a/file");
    EXPECT("ask", "disk/b/file");
}

Test(files, the_baseline_yields_only_to_a_rule_that_names_it) {
    struct judge judge = scratch_judge("{'permission': {'*': 'deny', 'path': {'*': 'deny', '/*': 'deny', "
                                       "'*.pem': 'deny', '@/etc/*': 'ask', '*.conf': 'allow'}}}");
    EXPECT("allow", "usr/ca.pem", .baseline = true);
    EXPECT("deny", "usr/ca.pem");
    EXPECT("ask", "etc/hosts", .baseline = true);
    EXPECT("allow", "etc/a.conf", .baseline = true);
}

Test(files, guards_yield_only_to_a_trusted_rule_that_names_them) {
    scratch_write(SCRATCH_PROJECT, "{'permission': {'path': {'~/.ssh/*': 'allow'}}}");
    struct judge judge = scratch_judge("{'yoloMode': true, 'permission': {'*': 'allow', 'path': {'*': "
                                       "'allow', '~/*': 'allow', '*/id': 'allow', "
                                       "'~/.ssh/config': 'allow', '~/.ssh/id2': 'ask', "
                                       "'~/.config/permwrap/*': 'allow', 'a/.envrc': 'allow'}}}");
    cr_expect_eq(DECIDE("home/.ssh/id").origin, ORIGIN_GUARD);
    EXPECT("ask", "home/.ssh/id");
    EXPECT("ask", "home/.ssh/id2");
    EXPECT("allow", "home/.ssh/config");
    EXPECT("deny", SCRATCH_USER, .access = ACCESS_WRITE);
    EXPECT("allow", "home/project/a/.envrc", .access = ACCESS_WRITE);
    EXPECT("ask", "home/project/b/.envrc", .access = ACCESS_WRITE);
}

Test(files, a_command_scope_covers_the_command_and_its_descendants) {
    struct judge judge =
        scratch_judge("{'permission': {'*': 'allow', 'path': {'*.env': 'deny'}}, 'commands': "
                      "{'cat -n *': {'path_read': {'*.env': 'allow', '~/.ssh/*': 'allow'}}}}");
    struct lineage outer = {.file = "/usr/bin/cat", .argv = (const char *[]){"cat", "-n", NULL}};
    struct lineage inner = {.file = "/usr/bin/ls", .argv = (const char *[]){"ls", NULL}, .parent = &outer};
    judge.lineage = &inner;
    EXPECT("allow", "home/project/.env");
    EXPECT("allow", "home/.ssh/id");
    EXPECT("deny", "home/project/.env", .access = ACCESS_WRITE);
    inner.parent = NULL;
    EXPECT("deny", "home/project/.env");
    EXPECT("ask", "home/.ssh/id");
}

Test(files, suggestions_stay_narrow) {
    scratch_write("data/sub/a", "");
    struct judge judge = scratch_judge("{}");
    const char *const cases[][2] = {
        {"data/sub/a", "data/sub/*"},
        {"data/sub", "data/sub/*"},
        {"home/file", "home/file"},
        {"home", "home"},
        {"file", "file"},
        {"d?/file", "d?/file"},
        {"home/project/.env", "home/project/.env"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct decision ask = DECIDE(cases[i][0]);
        const struct grant grant = unit_of(&judge, &ask).grant;
        cr_expect_str_eq(grant.pattern, scratch_path(cases[i][1]));
        cr_expect_eq(grant.exact, !ends_with(cases[i][1], "*"));
        cr_expect(grant_covers(&grant, &ask));
        const struct decision write = DECIDE(cases[i][0], .access = ACCESS_WRITE);
        cr_expect_not(grant_covers(&grant, &write));
    }
}

Test(files, saved_approvals_answer_asks_and_only_exact_ones_a_guard) {
    const char *config = "{'permission': {'external_directory': {'*/no': 'deny'}}}";
    struct judge judge = scratch_judge(config);
    const struct grant grants[] = {
        {"external_directory", ACCESS_READ, scratch_path("home/*"), .exact = false},
        {"path", ACCESS_READ, scratch_path("home/.ssh/*"), .exact = false},
        {"path", ACCESS_READ, scratch_path("home/.ssh/\xFF\"\n"), .exact = true},
    };
    struct error error;
    cr_assert_eq(approvals_save(policy_places(judge.policy), false, grants, COUNT(grants), &error), 0);
    judge = scratch_judge(config);
    EXPECT("allow", "home/a");
    EXPECT("ask", "home/a", .access = ACCESS_WRITE);
    EXPECT("deny", "home/no");
    EXPECT("ask", "home/.ssh/id");
    EXPECT("allow", "home/.ssh/\xFF\"\n");
}

Test(files, a_refusal_names_the_rule_its_line_and_the_remedy) {
    struct judge judge = scratch_judge("{'permission': {\n'external_directory': 'ask'}}");
    const struct decision ask = DECIDE("my data/a");
    struct text line = {0};
    explain_refusal(&line, &judge, &ask, "nobody to ask");
    cr_expect_str_eq(
        line.data, arena_printf(judge.arena,
                                "denied reading %s: the external_directory rule \"*\" says ask (user, %s:2); "
                                "nobody to ask. To allow it, the user can run: permwrap policy allow "
                                "external_directory_read '%s'",
                                ask.value, scratch_path(SCRATCH_USER), scratch_path("my data/*")));
    text_free(&line);
}

/* What the listing promises, worked out from the listing alone. */
static enum action by_listing(const struct path_rule *rules, size_t count, bool external, const char *real) {
    enum action last[ROLE_COMMAND + 1] = {ACTION_ALLOW, ACTION_ALLOW};
    bool appended = false;
    for (size_t i = 0; i < count; i++) {
        if (rules[i].external == external && pattern_matches(&rules[i].pattern, real)) {
            last[rules[i].role] = rules[i].action;
            appended |= rules[i].role == ROLE_APPENDED;
        }
    }
    enum action action = last[ROLE_MAIN] < last[ROLE_TIGHTEN] ? last[ROLE_MAIN] : last[ROLE_TIGHTEN];
    return appended && action != ACTION_DENY ? last[ROLE_APPENDED] : action;
}

static const char *random_map(unsigned *seed) {
    static const char *const patterns[] = {"*",     "*.k",   "a/*", "./a/b*", "~/*",
                                           "~/x/*", "@/o/*", "*/b", "../x/b"};
    struct text map = {0};
    for (int i = rand_r(seed) % 6; i > 0; i--) {
        text_addf(&map, "'%s': '%s',", patterns[rand_r(seed) % COUNT(patterns)],
                  action_name(rand_r(seed) % 3));
    }
    const char *text = arena_printf(&scratch.arena, "{%s}", text_string(&map));
    text_free(&map);
    return text;
}

static const char *random_rules(unsigned *seed) {
    const char *path = random_map(seed);
    const char *reads = random_map(seed);
    return arena_printf(&scratch.arena, "{'path': %s, 'path_read': %s, 'external_directory': %s}", path,
                        reads, random_map(seed));
}

Test(files, the_listing_gives_the_same_answers_and_a_project_only_tightens) {
    static const char *const paths[] = {"home/project/a/b", "home/project/c.k", "home/x/b", "home/y",
                                        "o/c.k"};
    unsigned seed = 7;
    for (int round = 0; round < 300; round++) {
        const char *rules = random_rules(&seed);
        const char *config = arena_printf(&scratch.arena, "{'permission': %s, 'append': %s}", rules,
                                          round % 2 ? random_rules(&seed) : "{}");
        unlink(scratch_path(SCRATCH_PROJECT));
        struct judge judge = scratch_judge(config);
        enum action alone[COUNT(paths)];
        for (size_t i = 0; i < COUNT(paths); i++) {
            alone[i] = DECIDE(paths[i]).action;
        }
        scratch_write(SCRATCH_PROJECT, arena_printf(judge.arena, "{'permission': %s}", random_rules(&seed)));
        judge = scratch_judge(config);
        struct path_rule *listed = NULL;
        size_t count = policy_path_rules(judge.policy, judge.arena, ACCESS_READ, &listed);
        for (size_t i = 0; i < COUNT(paths); i++) {
            enum action path = by_listing(listed, count, false, scratch_path(paths[i]));
            enum action external =
                i < 2 ? ACTION_ALLOW : by_listing(listed, count, true, scratch_path(paths[i]));
            cr_assert_eq(DECIDE(paths[i]).action, path < external ? path : external, "%s in %s", paths[i],
                         config);
            cr_assert_leq(DECIDE(paths[i]).action, alone[i], "%s in %s", paths[i], config);
        }
    }
}

Test(files, a_tool_is_hidden_only_if_every_call_is_denied) {
    struct judge judge = scratch_judge(
        "{'permission': {'*': 'deny', 'read': {'src/*': 'ask'}, 'write': {'a': 'allow', '*': 'deny'}, "
        "'bash': {'ls': 'allow'}, 'lint': {'src/*': 'allow'}, 'web_*': 'allow', 'mcp': {'docs': 'allow'}}, "
        "'shellTools': {'exec': {'commandArgument': 'cmd'}}}");
    const char *tools = "read write edit bash exec lint web_search mcp mcp__docs__get mcp__db__drop";
    for (const char *tool; (tool = next_word(judge.arena, &tools));) {
        cr_expect_eq(judge_tool_hidden(&judge, tool), word_in(tool, "write edit lint mcp__db__drop"), "%s",
                     tool);
    }
}
