#include <criterion/criterion.h>

#include "policy/base/text.h"
#include "policy/decide/files/file.h"
#include "policy/decide/files/folding.h"
#include "policy/decide/files/moves.h"
#include "policy/knowledge/baseline.h"
#include "policy/knowledge/guards/guards.h"
#include "tests/unit/policy/scratch.h"

TestSuite(confine, .init = scratch_start, .fini = scratch_end);

static enum action guard_on(const struct judge *judge, const char *name, unsigned access) {
    const struct guard *guard = guards_find(policy_guards(judge->policy), scratch_path(name), access);
    return guard ? guard->action : ACTION_ALLOW;
}

static const struct places *places_now(void) {
    return policy_places(scratch_judge("{}").policy);
}

Test(confine, guards_tell_reads_from_writes) {
    const struct judge judge = scratch_judge("{}");
    cr_expect_eq(guard_on(&judge, "home/.ssh/id", ACCESS_READ), ACTION_ASK);
    cr_expect_eq(guard_on(&judge, "home/.sshx", ACCESS_READ), ACTION_ALLOW);
    cr_expect_eq(guard_on(&judge, "home/.bashrc", ACCESS_READ), ACTION_ALLOW);
    cr_expect_eq(guard_on(&judge, "home/.bashrc", ACCESS_WRITE), ACTION_ASK);
    cr_expect_eq(guard_on(&judge, SCRATCH_PROJECT, ACCESS_WRITE), ACTION_DENY);
    cr_expect_eq(guard_on(&judge, "home/project/sub/.claude/settings.json", ACCESS_WRITE), ACTION_ASK);
    cr_expect_eq(guard_on(&judge, "home/project/node_modules/p/.claude/x", ACCESS_WRITE), ACTION_ALLOW);
}

Test(confine, what_acts_outside_for_root_is_guarded) {
    const struct judge judge = scratch_judge("{}");
    const char *names =
        "/etc/profile.d/x.sh /etc/cron.d/x /proc/sys/kernel/core_pattern /sys/fs/cgroup/cgroup.kill";
    for (const char *name; (name = next_word(&scratch.arena, &names));) {
        cr_expect_eq(guard_on(&judge, name, ACCESS_WRITE), ACTION_ASK, "%s", name);
        cr_expect_eq(guard_on(&judge, name, ACCESS_READ), ACTION_ALLOW, "%s", name);
    }
}

Test(confine, sessions_are_guarded_without_their_variable) {
    const struct judge judge = scratch_judge("{}");
    const char *socket = arena_printf(&scratch.arena, "/run/user/%u/permwrap/watch.sock", getuid());
    cr_expect_eq(guard_on(&judge, socket, ACCESS_WRITE), ACTION_DENY);
}

Test(confine, a_guard_follows_a_dotfile_into_its_repository) {
    scratch_link("home/.bashrc", "home/project/dotfiles/bashrc");
    const struct judge judge = scratch_judge("{}");
    cr_expect_eq(guard_on(&judge, "home/.bashrc", ACCESS_WRITE), ACTION_ASK);
    cr_expect_eq(guard_on(&judge, "home/project/dotfiles/bashrc", ACCESS_WRITE), ACTION_ASK);
}

Test(confine, a_project_inside_a_settings_folder_can_be_written) {
    scratch_enter("home/.claude/worktrees/one");
    const struct judge judge = scratch_judge("{}");
    cr_expect_eq(guard_on(&judge, "home/.claude/worktrees/one/a.c", ACCESS_WRITE), ACTION_ALLOW);
    cr_expect_eq(guard_on(&judge, "home/.claude/worktrees/one/.envrc", ACCESS_WRITE), ACTION_ASK);
    cr_expect_eq(guard_on(&judge, "home/.claude/settings.json", ACCESS_WRITE), ACTION_ASK);
}

Test(confine, all_that_steers_git_is_guarded) {
    scratch_write("home/project/.git/config",
                  "[core]\n\thooksPath = '.husky/_' ; note\n[include]\npath=../more\n");
    scratch_write("home/project/.git/modules/a/b/commondir", ".");
    scratch_write("home/project/.git/modules/a/b/HEAD", "ref: refs/heads/main\n");
    scratch_write("home/project/.git/modules/a/b/config",
                  "[core]\r\n\tworktree = ../../../../a/b\r\nhooksPath = ../hk");
    const struct judge judge = scratch_judge("{}");
    const char *names = ".git .git/hooks/x .git/config .git/commondir .husky/_/x more a/hk/x";
    for (const char *name; (name = next_word(&scratch.arena, &names));) {
        cr_expect_eq(guard_on(&judge, arena_printf(&scratch.arena, "home/project/%s", name), ACCESS_WRITE),
                     ACTION_ASK, "%s", name);
    }
    cr_expect_eq(guard_on(&judge, "home/project/.git/refs/heads/config", ACCESS_WRITE), ACTION_ALLOW);
}

Test(confine, a_forged_git_file_opens_nothing) {
    scratch_enter("home/worktrees/project");
    scratch_write("home/HEAD", "");
    scratch_write("home/objects/x", "");
    scratch_write("home/worktrees/project/.git", "gitdir: .\n");
    scratch_write("home/worktrees/project/gitdir", "@/home/worktrees/project/.git\n");
    scratch_write("home/worktrees/project/commondir", "../..\n");
    cr_expect_str_eq(places_now()->git_common_dir, scratch_path("home/worktrees/project"));
    scratch_write("home/other/.git/HEAD", "");
    scratch_write("home/worktrees/project/.git", "gitdir: @/home/other/.git\n");
    cr_expect_null(places_now()->git_common_dir);
}

Test(confine, a_folder_open_to_all_is_no_work_tree) {
    scratch_write("shared/.git/HEAD", "");
    scratch_enter("shared/project");
    cr_expect_str_eq(places_now()->work_tree, scratch_path("shared"));
    cr_assert_eq(chmod(scratch_path("shared"), S_ISVTX | S_IRWXU), 0);
    cr_expect_null(places_now()->work_tree);
}

static bool in_baseline(const char *path_variable, const char *name) {
    const char *const environment[] = {arena_printf(&scratch.arena, "PATH=%s", scratch_path(path_variable)),
                                       NULL};
    struct baseline baseline;
    baseline_build(&baseline, &scratch.arena, places_now(), environment);
    const struct baseline_entry *entry = baseline_find(&baseline, scratch_path(name), ACCESS_READ);
    return entry && !entry->quiet;
}

Test(confine, path_opens_toolchains_and_no_more) {
    cr_expect(in_baseline("home/tools/bin", "home/tools/lib/x.so"));
    cr_expect_not(in_baseline("home/tools/bin", "home/tools/.env"));
    cr_expect(in_baseline("home/bin", "home/bin/tool"));
    cr_expect_not(in_baseline("home/bin", "home/lib/x"));
    cr_expect_not(in_baseline("home", "home/notes"));
    cr_expect_not(in_baseline("home/.local/bin", "home/.local/share/keyrings/x"));
    scratch_link("home/project/.venv", "home/private");
    cr_expect_not(in_baseline("home/project/.venv/bin", "home/private/bin/x"));
}

Test(confine, an_application_below_usr_is_no_system_tree) {
    const char *const environment[] = {"PATH=/opt/tool/bin", NULL};
    struct baseline baseline;
    baseline_build(&baseline, &scratch.arena, places_now(), environment);
    cr_expect_eq(baseline_find(&baseline, "/usr/src/app/.env", ACCESS_READ)->extent, EXTENT_SHARED);
    cr_expect_eq(baseline_find(&baseline, "/usr/local/etc/key", ACCESS_READ)->extent, EXTENT_PUBLIC);
    cr_expect_eq(baseline_find(&baseline, "/opt/app/.env", ACCESS_READ)->extent, EXTENT_SHARED);
    cr_expect_eq(baseline_find(&baseline, "/opt/tool/ssl/cacert.pem", ACCESS_READ)->extent, EXTENT_PREFIX);
}

static unsigned next_random(unsigned *state) {
    *state = *state * 1103515245U + 12345U;
    return *state >> 16;
}

static const char *random_text(unsigned *state, const char *const *pieces, size_t count, unsigned most) {
    const char *text = "";
    for (unsigned left = 1 + next_random(state) % most; left > 0; left--) {
        text = arena_printf(&scratch.arena, "%s%s", text, pieces[next_random(state) % count]);
    }
    return text;
}

static enum action answer(const struct judge *judge, const char *folder, const char *rest) {
    struct ruling ruling = RULING_EMPTY;
    const char *real = arena_printf(&scratch.arena, "%s%s", folder, rest);
    decide_file(judge, &(struct file_facts){.route = ROUTE_SYSCALL, .real = real}, ACCESS_READ, &ruling);
    return ruling.deciding.action;
}

Test(confine, a_move_that_skips_the_walk_changes_no_answer) {
    static const char *const in_patterns[] = {"*", "a", "b", "/", "*", "a/", "?"};
    static const char *const in_paths[] = {"/a", "/b", "/ab", "/ba"};
    unsigned state = 1;
    int skipped = 0;
    for (int round = 0; round < 150; round++) {
        const char *pattern = random_text(&state, in_patterns, COUNT(in_patterns), 5);
        const struct judge judge =
            scratch_judge(arena_printf(&scratch.arena, "{'permission': {'path': {'%s': 'deny'}}}", pattern));
        for (int move = 0; move < 20; move++) {
            const char *from = arena_printf(&scratch.arena, "%s%s", scratch_path("home/project"),
                                            random_text(&state, in_paths, 4, 2));
            const char *to = arena_printf(&scratch.arena, "%s%s", scratch_path("home/project"),
                                          random_text(&state, in_paths, 4, 2));
            bool skips = move_keeps_rules(judge.policy, &scratch.arena, from, to);
            skipped += skips;
            for (int file = 0; skips && file < 20; file++) {
                const char *rest = random_text(&state, in_paths, 4, 3);
                cr_assert_eq(answer(&judge, from, rest), answer(&judge, to, rest), "%s: %s, %s, %s", pattern,
                             from, to, rest);
            }
        }
    }
    cr_expect_gt(skipped, 500);
}

Test(confine, an_ordinary_move_needs_no_walk) {
    const struct judge judge = scratch_judge("{}");
    cr_expect(move_keeps_rules(judge.policy, &scratch.arena, scratch_path("home/project/src"),
                               scratch_path("home/project/lib/old")));
    cr_expect_not(move_keeps_rules(judge.policy, &scratch.arena, scratch_path("home/project/node_modules/p"),
                                   scratch_path("home/project/p")));
}

Test(confine, another_case_does_not_escape_a_rule) {
    const struct judge judge = scratch_judge("{'permission': {'path': {'Secrets/*': 'deny'}}}");
    const char *names =
        "project/.ENV project/secrets/key PROJECT/Secrets/key .\u017fsh/id project/sub/.Envrc";
    for (const char *name; (name = next_word(&scratch.arena, &names));) {
        cr_expect_not_null(folding_escaped(judge.policy, &scratch.arena,
                                           path_join(&scratch.arena, scratch_path("home"), name),
                                           ACCESS_WRITE),
                           "%s", name);
    }
    names = "project/.env project/Secrets/key project/README.md project/.envrc project/ENV";
    for (const char *name; (name = next_word(&scratch.arena, &names));) {
        cr_expect_null(folding_escaped(judge.policy, &scratch.arena,
                                       path_join(&scratch.arena, scratch_path("home"), name), ACCESS_WRITE),
                       "%s", name);
    }
}
