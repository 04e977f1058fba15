#include <criterion/criterion.h>

#include "policy/decide/judge/command.h"
#include "tests/unit/shell/fixture.h"

#define ARGV(...) ((const char *const[]){__VA_ARGS__, NULL})
#define CALLER(file, ...) (&(struct lineage){file, ARGV(__VA_ARGS__), NULL})
#define GIT "/usr/bin/git"
#define CORE_GIT "/usr/lib/git-core/git"

static struct arena arena;
static struct policy *policy;
static struct judge judge;

static void release(void) {
    policy_free(policy);
    arena_free(&arena);
}

TestSuite(exec, .fini = release);

static void use_rules(const char *bash) {
    judge = fixture_judge(
        &arena, arena_printf(&arena, "{\"permission\": {\"*\": \"ask\", \"bash\": %s}}", bash), &policy);
}

static struct decision decide(const struct lineage *caller, const char *file, const char *const *argv) {
    struct ruling ruling = RULING_EMPTY;
    judge_exec(&judge, &(struct exec_request){file, argv[0], argv, caller}, &ruling);
    return ruling.deciding;
}

#define EXPECT(expected, caller, file, ...)                                                                  \
    cr_expect_eq(decide(caller, file, ARGV(__VA_ARGS__)).action, expected)

Test(exec, the_catch_all_does_not_apply) {
    use_rules("{\"*\": \"deny\", \"rm *\": \"ask\"}");
    cr_expect_null(decide(NULL, "/usr/bin/ls", ARGV("ls")).surface);
    EXPECT(ACTION_ASK, NULL, "/usr/bin/rm", "rm", "a");
}

Test(exec, a_rule_that_a_later_catch_all_overrides_stays_overridden) {
    use_rules("{\"rm *\": \"deny\", \"*\": \"allow\"}");
    EXPECT(ACTION_ALLOW, NULL, "/usr/bin/rm", "rm", "a");
}

Test(exec, a_deny_holds_under_every_name) {
    use_rules("{\"git push *\": \"deny\", \"rm -rf *\": \"deny\", \"npm publish *\": \"deny\", "
              "\"pip install *\": \"deny\", \"python3 -c *\": \"deny\", \"ls *\": \"allow\"}");
    EXPECT(ACTION_DENY, NULL, GIT, "./g", "push");
    EXPECT(ACTION_DENY, NULL, GIT, "ls", "push");
    EXPECT(ACTION_DENY, NULL, GIT, "", "push");
    EXPECT(ACTION_DENY, NULL, GIT, "git", "-C", ".", "-c", "a=b", "--git-dir", "x", "--new", "push");
    EXPECT(ACTION_DENY, NULL, GIT, "/usr/lib/git-core/git-push", "origin");
    EXPECT(ACTION_DENY, NULL, PROJECT "/copy", "git", "push");
    EXPECT(ACTION_DENY, NULL, "/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2", "x", "--argv0", "y", GIT,
           "push");
    EXPECT(ACTION_DENY, NULL, "/usr/bin/busybox", "rm", "-rf", "a");
    EXPECT(ACTION_DENY, NULL, "/usr/bin/busybox", "busybox", "rm", "-rf", "a");
    EXPECT(ACTION_DENY, NULL, "/usr/bin/coreutils", "x", "--coreutils-prog=rm", "-rf", "a");
    EXPECT(ACTION_DENY, NULL, "/usr/bin/node", "node", "--no-warnings", "/usr/bin/npm", "publish");
    EXPECT(ACTION_DENY, NULL, "/usr/bin/node", "node", NPM, "--prefix", "a", "publish");
    EXPECT(ACTION_DENY, NULL, "/usr/bin/python3.11", "python", "-Im", "pip", "-q", "install", "a");
    EXPECT(ACTION_DENY, NULL, "/usr/bin/python3.11", "python", "-c", "1");
}

Test(exec, similar_calls_are_left_alone) {
    use_rules("{\"git push *\": \"deny\", \"rm -rf *\": \"deny\"}");
    EXPECT(ACTION_ALLOW, NULL, GIT, "git", "stash", "push");
    EXPECT(ACTION_ALLOW, NULL, GIT, "git", "-C", "push", "status");
    EXPECT(ACTION_ALLOW, NULL, "/usr/bin/echo", "echo", "rm", "-rf", "a");
    EXPECT(ACTION_ALLOW, NULL, "/usr/bin/env", "env", "rm", "-rf", "a");
    EXPECT(ACTION_ALLOW, NULL, "/usr/bin/dash", "sh", "-c", "rm", "-rf");
    EXPECT(ACTION_ALLOW, NULL, "/usr/bin/node", "node", "rm.js", "-rf");
    cr_expect_null(decide(NULL, GIT, (const char *const[]){NULL}).surface);
}

Test(exec, exceptions_written_for_typed_text_keep_working) {
    use_rules("{\"git *\": \"deny\", \"git status\": \"allow\", \"git commit -m \\\"*\\\"\": \"allow\", "
              "\"git tag 'a b'\": \"allow\", \"*.sh *\": \"deny\", \"./scripts/*\": \"allow\"}");
    EXPECT(ACTION_ALLOW, NULL, GIT, GIT, "status");
    EXPECT(ACTION_ALLOW, NULL, GIT, "git", "commit", "-m", "a b");
    EXPECT(ACTION_ALLOW, NULL, GIT, "git", "tag", "a b");
    EXPECT(ACTION_ALLOW, NULL, PROJECT "/scripts/a.sh", "./a.sh");
    EXPECT(ACTION_DENY, NULL, PROJECT "/b.sh", "./scripts/../b.sh");
    EXPECT(ACTION_DENY, NULL, GIT, "git", "log");
    EXPECT(ACTION_DENY, NULL, GIT, "git-push", "status");
}

Test(exec, the_value_names_the_real_program) {
    use_rules("{\"* a*\": \"ask\"}");
    cr_expect_str_eq(decide(NULL, GIT, ARGV("ls", "a b")).value, "git 'a b'");
    cr_expect_str_eq(decide(NULL, "/usr/bin/dash", ARGV("sh", "a")).value, "sh a");
    cr_expect_str_eq(decide(NULL, PROJECT "/git", ARGV("git", "a")).value, "./git a");
}

Test(exec, an_ask_is_waived_for_a_programs_own_helpers) {
    use_rules("{\"git *\": \"ask\", \"make *\": \"ask\", \"sh *\": \"ask\", \"env *\": \"ask\", "
              "\"npm *\": \"ask\", \"git gc *\": \"deny\"}");
    EXPECT(ACTION_ALLOW, CALLER(GIT, "git", "pull"), CORE_GIT, "git", "fetch");
    EXPECT(ACTION_ALLOW, CALLER(CORE_GIT, "git", "remote-https"), "/usr/lib/git-core/git-remote-http",
           "git-remote-https");
    EXPECT(ACTION_ALLOW, CALLER("/usr/bin/make", "make"), "/usr/bin/make", "make", "-C", "a");
    EXPECT(ACTION_ALLOW, CALLER(NPM, "npm", "test"), "/usr/bin/node", "node", "/usr/bin/npm", "test");
    EXPECT(ACTION_ASK, CALLER(NPM, "npm", "test"), "/usr/bin/node", "node", "/usr/bin/npm", "publish");
    EXPECT(ACTION_DENY, CALLER(GIT, "git", "pull"), CORE_GIT, "git", "gc");
    EXPECT(ACTION_ASK, CALLER(GIT, "git", "my-alias"), CORE_GIT, "git", "clean");
    EXPECT(ACTION_ASK, CALLER(GIT, "git", "submodule", "foreach"), CORE_GIT, "git", "push");
    EXPECT(ACTION_ASK, CALLER(PROJECT "/git", "git", "pull"), GIT, "git", "fetch");
    EXPECT(ACTION_ASK, CALLER("/usr/bin/dash", "git", "pull"), GIT, "git", "fetch");
    EXPECT(ACTION_ASK, CALLER("/usr/bin/dash", "sh"), "/usr/bin/dash", "sh", "a");
    EXPECT(ACTION_ASK, CALLER("/usr/bin/env", "env"), "/usr/bin/env", "env", "a");
}

Test(exec, only_an_installed_git_worktree_or_stash_may_reset) {
    use_rules("{\"git reset --hard *\": \"deny\"}");
    EXPECT(ACTION_ALLOW, CALLER(GIT, "git", "-C", ".", "worktree", "add"), CORE_GIT, "git", "reset",
           "--hard");
    EXPECT(ACTION_ALLOW, CALLER(GIT, "git", "stash"), CORE_GIT, "git", "reset", "--hard");
    EXPECT(ACTION_DENY, CALLER(GIT, "git", "wipe"), CORE_GIT, "git", "reset", "--hard");
    EXPECT(ACTION_DENY, CALLER("/tmp/git", "git", "worktree"), GIT, "git", "reset", "--hard");
    EXPECT(ACTION_DENY, CALLER(GIT, "git-bisect", "worktree"), GIT, "git", "reset", "--hard");
}

static bool goes_by(const struct lineage *program, const char *text) {
    const char *const *spelling = command_spellings(&judge, program);
    while (*spelling && strcmp(*spelling, text) != 0) {
        spelling++;
    }
    return *spelling;
}

Test(exec, a_scope_is_earned_by_the_real_file) {
    use_rules("{}");
    cr_expect(goes_by(CALLER("/usr/bin/make", "make", "test"), "make test"));
    cr_expect(goes_by(CALLER(NPM, "npm", "test"), "npm test"));
    cr_expect(goes_by(CALLER(HOME "/bin/tool", "tool"), "tool"));
    cr_expect(goes_by(CALLER(GIT, "git", "-C", ".", "worktree", "add"), "git worktree add"));
    cr_expect(goes_by(CALLER(PROJECT "/bin/a", "a"), "./bin/a"));
    cr_expect_not(goes_by(CALLER("/usr/bin/dash", "make", "test"), "make test"));
    cr_expect_not(goes_by(CALLER(PROJECT "/make", "make", "test"), "make test"));
    cr_expect_not(goes_by(CALLER(HOME "/temp/make", "make", "test"), "make test"));
    cr_expect_not(goes_by(CALLER("/memfd:/make", "make", "test"), "make test"));
    cr_expect_not(goes_by(CALLER(NPM, "npm", "--tag", "test"), "npm test"));
}
