#include <criterion/criterion.h>
#include <stdlib.h>

#include "policy/base/text.h"
#include "supervisor/agents/claude.h"

#define SNAPSHOT "source /h/.claude/shell-snapshots/snapshot-bash-1.sh 2>/dev/null || true && "
#define TAIL " < /dev/null && pwd -P >| /tmp/claude-1a2b-cwd"

Test(claude, any_command_comes_out_as_it_went_in) {
    static const char *const parts[] = {"'", "\"", "\\",        " ",  "\n",    "$x",
                                        "`", "a",  " && eval ", TAIL, SNAPSHOT};
    setenv("HOME", "/h", 1);
    unsigned seed = 11;
    for (int round = 0; round < 2000; round++) {
        struct arena arena = {0};
        struct text command = {0};
        struct text text = {0};
        for (int i = rand_r(&seed) % 8; i >= 0; i--) {
            text_add(&command, parts[(size_t)rand_r(&seed) % COUNT(parts)]);
        }
        text_add(&text, SNAPSHOT "eval '");
        for (const char *at = text_string(&command); *at; at++) {
            text_add(&text, *at == '\'' ? "'\"'\"'" : (char[]){*at, '\0'});
        }
        text_add(&text, "'" TAIL);
        struct claude_text found;
        cr_assert(claude_unwrap(&arena, text.data, &found) && found.plain, "%s", text.data);
        cr_assert_str_eq(found.command, command.data);
        cr_assert_not(claude_is_probe(text.data));
        text_free(&command);
        text_free(&text);
        arena_free(&arena);
    }
}

Test(claude, a_lookalike_hides_nothing_from_the_gate) {
    const char *texts[] = {
        "rm x && eval 'ls'" TAIL,
        "source /h/project/x.sh && eval 'ls'" TAIL,
        "source /h/.claude/shell-snapshots/../../x.sh && eval 'ls'" TAIL,
        "source /h/.claude/shell-snapshots/a;rm && eval 'ls'" TAIL,
        SNAPSHOT "rm x && eval 'ls'" TAIL,
        SNAPSHOT "eval 'ls' '; rm x'" TAIL,
        SNAPSHOT "eval \"ls $(rm x)\"" TAIL,
        SNAPSHOT "eval 'ls';rm" TAIL,
        SNAPSHOT "eval 'ls'" TAIL "; rm x",
        SNAPSHOT "eval 'ls' && pwd -P >| /h/claude-1-cwd",
        SNAPSHOT "eval 'ls",
    };
    setenv("HOME", "/h", 1);
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT(texts); i++) {
        struct claude_text found;
        cr_assert(!claude_unwrap(&arena, texts[i], &found) || !found.plain, "%s", texts[i]);
    }
    arena_free(&arena);
}
