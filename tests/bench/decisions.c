/*
 * What a decision costs, with a small policy and with 1,000 more rules, beside an open and a close.
 * Usage: decisions-bench [FILE], where FILE holds one shell command on each line.
 */
#include <fcntl.h>
#include <time.h>

#include "policy/base/text.h"
#include "policy/decide/files/file.h"
#include "policy/knowledge/baseline.h"
#include "tests/unit/policy/scratch.h"

enum { TRIALS = 7, FILE_ROUNDS = 100000, LOAD_ROUNDS = 100, COMMAND_ROUNDS = 10000, MANY_RULES = 1000 };

struct work {
    struct judge judge;
    const char *real;
    const char **commands;
    size_t command_count;
};

static double cpu_microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static double best_time(void (*step)(const struct work *, size_t), const struct work *work, size_t rounds) {
    double best = 1e99;
    for (int trial = 0; trial < TRIALS; trial++) {
        double start = cpu_microseconds();
        for (size_t round = 0; round < rounds; round++) {
            step(work, round);
            arena_reset(work->judge.arena);
        }
        double each = (cpu_microseconds() - start) / (double)rounds;
        best = each < best ? each : best;
    }
    return best;
}

static void open_file(const struct work *work, size_t round) {
    (void)round;
    close(open(work->real, O_RDONLY | O_CLOEXEC));
}

static void judge_read(const struct work *work, size_t round) {
    (void)round;
    decide_file(&work->judge, &(struct file_facts){.route = ROUTE_SYSCALL, .real = work->real}, ACCESS_READ,
                &RULING_EMPTY);
}

static void judge_header(const struct work *work, size_t round) {
    (void)round;
    decide_file(&work->judge, &(struct file_facts){.route = ROUTE_SYSCALL, .real = "/usr/include/stdio.h"},
                ACCESS_READ, &RULING_EMPTY);
}

static void judge_command(const struct work *work, size_t round) {
    judge_shell(&work->judge, work->commands[round % work->command_count],
                policy_places(work->judge.policy)->cwd, &RULING_EMPTY);
}

static void load_policy(const struct work *work, size_t round) {
    (void)round;
    struct policy *policy = NULL;
    struct error error;
    scratch_must(
        policy_load(policy_places(work->judge.policy), &(struct policy_sources){0}, &policy, &error) == 0);
    policy_free(policy);
}

/* Half of the extra rules are for commands and half for paths, in the shapes that people write. */
static struct judge load_with(int extra_rules) {
    static const char *const commands[][2] = {
        {"tool", " *"}, {"git sub", " *"}, {"npm run job", ""}, {"* --flag", "*"}};
    static const char *const paths[][2] = {
        {"dir", "/*"}, {"*.ext", ""}, {"~/data", "/*"}, {"src/file", ".c"}};
    struct text bash = {0};
    struct text path = {0};
    for (int i = 0; i < extra_rules / 2; i++) {
        text_addf(&bash, "'%s%d%s': '%s',", commands[i % 4][0], i, commands[i % 4][1],
                  action_name((enum action)(i % 3)));
        text_addf(&path, "'%s%d%s': '%s',", paths[i % 4][0], i, paths[i % 4][1],
                  action_name((enum action)(i % 3)));
    }
    struct judge judge = scratch_judge(arena_printf(
        &scratch.arena,
        "{'permission': {'*': 'allow', 'path': {'*.env': 'deny', 'secrets/*': 'deny', %s}, "
        "'bash': {'*': 'ask', 'git *': 'allow', 'rm -rf *': 'deny', %s}, 'external_directory': 'ask'}}",
        text_string(&path), text_string(&bash)));
    text_free(&bash);
    text_free(&path);
    static struct baseline baseline;
    baseline_build(&baseline, &scratch.arena, policy_places(judge.policy), NULL);
    judge.baseline = &baseline;
    return judge;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*step)(const struct work *, size_t);
        size_t rounds;
    } rows[] = {{"project file", judge_read, FILE_ROUNDS},
                {"baseline file", judge_header, FILE_ROUNDS},
                {"shell command", judge_command, COMMAND_ROUNDS},
                {"loading", load_policy, LOAD_ROUNDS}};
    char *text =
        arena_strdup(&scratch.arena, "git status\nmake -j2 2>&1 | tail -n 20\ngrep -rn TODO src/lib\n"
                                     "find . -name '*.c' -exec wc -l {} +\ncd src && cat ../README.md");
    scratch_must(argc < 2 || file_read(&scratch.arena, argv[1], 1 << 26, &text, NULL) == 0);
    scratch_start();
    scratch_write("home/project/src/lib/main.c", "");
    struct work work = {.real = scratch_path("home/project/src/lib/main.c")};
    for (const char *line; (line = strsep(&text, "\n"));) {
        ARENA_PUSH(&scratch.arena, work.commands, work.command_count, line);
    }
    struct arena arena = {0};
    for (int extra = 0; extra <= MANY_RULES; extra += MANY_RULES) {
        work.judge = load_with(extra);
        work.judge.arena = &arena;
        double yardstick = best_time(open_file, &work, FILE_ROUNDS);
        printf("%d extra rules; open and close take %.2f us\n", extra, yardstick);
        for (size_t i = 0; i < COUNT(rows); i++) {
            double each = best_time(rows[i].step, &work, rows[i].rounds);
            printf("  %-14s %8.2f us  %7.2f x\n", rows[i].name, each, each / yardstick);
        }
    }
    arena_free(&arena);
    scratch_end();
    return 0;
}
