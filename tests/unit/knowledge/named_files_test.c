#include <criterion/criterion.h>

#include "policy/base/text.h"
#include "policy/discover/named_files.h"
#include "tests/unit/policy/scratch.h"

TestSuite(named_files, .init = scratch_start, .fini = scratch_end);

static bool is_guarded_by(const char *command, const char *name) {
    struct guards *guards = policy_guards(scratch_judge("{}").policy);
    const char *project = scratch_path("home/project");
    guard_files_of_command(guards, GUARD_SCRIPT, project, command);
    return guards_find(guards, path_join(&scratch.arena, project, name), ACCESS_WRITE) != NULL;
}

Test(named_files, what_is_run_is_guarded_even_if_it_is_missing) {
    static const char *const commands[] = {"tools/a.sh --fix",
                                           "sh -e tools/a.sh",
                                           "true && bash -c './tools/a.sh'",
                                           "env A=1 timeout 5 ./tools/a.sh",
                                           ". tools/a.sh",
                                           "\"$CLAUDE_PROJECT_DIR\"/tools/a.sh",
                                           "node \"${CLAUDE_PROJECT_DIR:-.}/tools/a.sh\"",
                                           "${workspaceFolder}/tools/a.sh",
                                           "~/project/tools/a.sh"};
    for (size_t i = 0; i < COUNT(commands); i++) {
        cr_expect(is_guarded_by(commands[i], "tools/a.sh"), "%s", commands[i]);
        cr_expect_not(is_guarded_by(commands[i], "tools/b.sh"), "%s", commands[i]);
    }
}

Test(named_files, an_argument_is_guarded_only_if_it_is_a_script) {
    scratch_write("home/project/tools/a.py", "");
    scratch_write("home/project/notes.txt", "");
    scratch_write("home/project/node_modules/p/cli.js", "");
    cr_expect(is_guarded_by("uv run tools/a.py notes.txt", "tools/a.py"));
    cr_expect(is_guarded_by("cd tools && python3 a.py", "tools/a.py"));
    cr_expect(is_guarded_by("python3 $SOMEWHERE/tools/a.py", "tools/a.py"));
    cr_expect_not(is_guarded_by("uv run tools/a.py notes.txt", "notes.txt"));
    cr_expect_not(is_guarded_by("cat tools/a.py >> notes.txt", "tools/a.py"));
    cr_expect_not(is_guarded_by("python3 -m pytest", "pytest"));
    cr_expect_not(is_guarded_by("node node_modules/p/cli.js", "node_modules/p/cli.js"));
}

Test(named_files, shell_scripts_are_followed_and_may_name_each_other) {
    scratch_write("home/project/tools/a.sh", "#!/usr/bin/env bash\n. '$(dirname '$0')/lib'\n");
    scratch_write("home/project/tools/lib", "sh tools/a.sh; exec '${0%/*}/last.py'\n");
    scratch_write("home/project/tools/last.py", "./not-shell\n");
    cr_expect(is_guarded_by("tools/a.sh", "tools/lib"));
    cr_expect(is_guarded_by("tools/a.sh", "tools/last.py"));
    cr_expect_not(is_guarded_by("tools/a.sh", "not-shell"));
}
