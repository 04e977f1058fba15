#include <criterion/criterion.h>

#include "policy/base/text.h"
#include "policy/discover/line_settings.h"
#include "policy/knowledge/guards/project_settings.h"
#include "tests/unit/policy/scratch.h"

TestSuite(settings, .init = scratch_start, .fini = scratch_end);

static bool is_guarded(struct guards *guards, const char *folder, const char *name) {
    const char *path = scratch_path(arena_printf(&scratch.arena, "home/project/%s/%s", folder, name));
    const struct guard *guard = guards_find(guards, path, ACCESS_WRITE);
    return guard && guard->kind != GUARD_SETTING_FOLDER;
}

Test(settings, every_name_is_guarded_at_any_depth_but_not_in_packages) {
    struct guards *guards = policy_guards(scratch_judge("{}").policy);
    for (size_t i = 0; i < PROJECT_SETTING_COUNT; i++) {
        cr_expect_not_null(PROJECT_SETTINGS[i].source);
        const char *names = PROJECT_SETTINGS[i].names;
        for (char *name; (name = next_word(&scratch.arena, &names));) {
            for (char *star; (star = strchr(name, '*'));) {
                *star = 'a';
            }
            cr_expect(is_guarded(guards, ".", name) && is_guarded(guards, "a/b", name), "%s", name);
            cr_expect_not(is_guarded(guards, "node_modules/a", name), "%s", name);
        }
    }
}

Test(settings, a_command_is_found_before_any_broken_text) {
    static const char *const pieces[] = {"run", "args", ":", "=", " ", "\n", "\r", "\"", "'''", "'",
                                         "[",   "]",    "{", ",", "#", "\\", "|",  "- ", "a"};
    unsigned seed = 15;
    for (int round = 0; round < 3000; round++) {
        const char *text = "run = './first'\n";
        for (int length = rand_r(&seed) % 16; length > 0; length--) {
            text = arena_printf(&scratch.arena, "%s%s", text, pieces[(size_t)rand_r(&seed) % COUNT(pieces)]);
        }
        cr_assert_str_eq(line_settings_commands(&scratch.arena, text, "run")[0], "./first", "%s", text);
    }
}
