#include <criterion/criterion.h>

#include "policy/decide/files/file.h"
#include "policy/knowledge/baseline.h"
#include "policy/knowledge/programs.h"
#include "tests/unit/policy/scratch.h"

TestSuite(facts, .init = scratch_start, .fini = scratch_end);

enum { COSTLY = FACT_OWN_TERMINAL | FACT_OWN_PROCESS | FACT_WORLD_READABLE | FACT_MADE_BY_RUN };

static struct judge judge_with_baseline(const char *config) {
    static struct baseline baseline;
    struct judge judge = scratch_judge(config);
    baseline_build(&baseline, &scratch.arena, policy_places(judge.policy), NULL);
    judge.baseline = &baseline;
    return judge;
}

static const char *decided(const struct judge *judge, const char *real, unsigned access, unsigned holds) {
    struct ruling ruling = RULING_EMPTY;
    decide_file(judge, &(struct file_facts){.real = scratch_path(real), .holds = holds}, access, &ruling);
    return action_name(ruling.deciding.action);
}

Test(facts, each_opens_only_what_it_is_about) {
    const struct judge judge = judge_with_baseline("{}");
    static const struct {
        const char *real;
        unsigned access;
        unsigned fact;
        const char *without;
    } cases[] = {
        {"/etc/hosts", ACCESS_READ, FACT_WORLD_READABLE, "ask"},
        {"/tmp/made-here", ACCESS_WRITE, FACT_MADE_BY_RUN, "ask"},
        {"/dev/zero", ACCESS_WRITE, FACT_ONLY_USED, "ask"},
        {"/proc/77/environ", ACCESS_READ, FACT_OWN_PROCESS, "deny"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        unsigned others = (COSTLY | FACT_ONLY_USED) & ~(cases[i].fact | FACT_OWN_TERMINAL);
        cr_expect_str_eq(decided(&judge, cases[i].real, cases[i].access, cases[i].fact), "allow");
        cr_expect_str_eq(decided(&judge, cases[i].real, cases[i].access, others), cases[i].without);
        cr_expect_str_eq(decided(&judge, "home/other/f", cases[i].access, cases[i].fact), "ask");
    }
}

/* As the monitor does it: only the facts that are asked for are found out. */
static enum action decide_lazily(const struct judge *judge, struct file_facts facts, unsigned access) {
    unsigned truth = facts.holds;
    facts.holds &= ~(unsigned)COSTLY;
    facts.unknown = COSTLY | FACT_CALLER;
    for (;;) {
        struct ruling ruling = RULING_EMPTY;
        unsigned needs = decide_file(judge, &facts, access, &ruling).needs;
        if (!needs) {
            return ruling.deciding.action;
        }
        cr_assert_eq(ruling.deciding.action, ACTION_DENY, "an open question must not allow");
        cr_assert(facts.unknown & needs);
        facts.unknown &= ~needs;
        facts.holds |= truth & needs;
    }
}

Test(facts, finding_them_out_late_changes_no_answer) {
    const struct judge judge =
        judge_with_baseline("{'permission': {'path': {'*.pem': 'deny', '/etc/a/*': 'ask'}}}");
    static const char *const folders[] = {"/etc", "/etc/a",  "/usr/lib", "/usr/src",  "/opt",        "/tmp/d",
                                          "/dev", "/proc/9", "home",     "home/.ssh", "home/project"};
    static const char *const names[] = {"f", "k.pem", ".env", "null", "mem", "stat", ".npmrc"};
    unsigned state = 11;
    for (int round = 0; round < 5000; round++) {
        state = state * 1103515245U + 12345U;
        const char *folder = scratch_path(folders[(state >> 8) % COUNT(folders)]);
        const struct file_facts facts = {
            .real = path_join(&scratch.arena, folder, names[(state >> 14) % COUNT(names)]),
            .holds = (state >> 16) & (COSTLY | FACT_ONLY_USED)};
        unsigned access = state >> 31 ? ACCESS_READ : ACCESS_WRITE;
        struct ruling ruling = RULING_EMPTY;
        cr_assert_eq(decide_file(&judge, &facts, access, &ruling).needs, 0);
        cr_assert_eq(decide_lazily(&judge, facts, access), ruling.deciding.action, "%s", facts.real);
    }
}

Test(facts, a_program_is_known_by_an_installed_file) {
    const struct places *places = policy_places(scratch_judge("{}").policy);
    static const struct {
        const char *real;
        const char *called;
        enum known_program program;
    } cases[] = {
        {"/nix/store/a-git-2/bin/.git-wrapped", "git", PROGRAM_GIT},
        {"home/conda/libexec/git-core/git-remote-http", "git-remote-http", PROGRAM_GIT},
        {"/usr/bin/git-lfs", "git-lfs", PROGRAM_OTHER},
        {"/usr/bin/cat", "git", PROGRAM_OTHER},
        {"home/project/git", "git", PROGRAM_OTHER},
        {"/tmp/git", "git", PROGRAM_OTHER},
        {"/nix/store/a-coreutils-9/bin/coreutils", "/bin/rm", PROGRAM_RM},
        {"/nix/store/a-coreutils-9/bin/coreutils", "shred", PROGRAM_OTHER},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *const argv[] = {cases[i].called, NULL};
        cr_expect_eq(program_identify(places, scratch_path(cases[i].real), argv), cases[i].program, "%s",
                     cases[i].real);
    }
}
