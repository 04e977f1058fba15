/* How much of a command an approval keeps: the program, and the subcommands of those that have them. */
#include <string.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/knowledge/destructive.h"
#include "policy/shell/script.h"
#include "policy/shell/spellings.h"

#define BLANKS " \t\n"

static const struct arity {
    const char *programs;
    const char *subcommands; /* NULL for any */
    size_t words;
} ARITIES[] = {
    {"aws az gcloud", NULL, 3},
    {"npm", "run exec", 3},
    {"pnpm", "run exec dlx", 3},
    {"yarn go", "run", 3},
    {"bun", "run x", 3},
    {"deno", "run task compile", 3},
    {"uv", "run pip", 3},
    {"bundle", "exec", 3},
    {"docker", "compose container image network volume", 3},
    {"podman", "compose", 3},
    {"gh", "pr issue repo", 3},
    {"git hg svn npm npx pnpm yarn bun deno pip pip3 uv cargo go bundle docker podman kubectl helm gh fly "
     "vercel wrangler bazel terraform tofu pulumi systemctl service brew apt apt-get yum dnf",
     NULL, 2},
};

static const char *following(const char *word) {
    word += strcspn(word, BLANKS);
    return word + strspn(word, BLANKS);
}

static char *first_word(struct arena *arena, const char *text) {
    return arena_strndup(arena, text, strcspn(text, BLANKS));
}

static size_t arity_of(struct arena *arena, const char *text) {
    const char *program = path_basename(first_word(arena, text));
    const char *subcommand = first_word(arena, following(text));
    for (size_t i = 0; i < COUNT(ARITIES); i++) {
        const struct arity *arity = &ARITIES[i];
        if (word_in(program, arity->programs) &&
            (!arity->subcommands || word_in(subcommand, arity->subcommands))) {
            return arity->words;
        }
    }
    return 1;
}

/* Also through a wrapper, as in `xargs rm`. */
static bool destroys(struct arena *arena, const char *text) {
    const struct shell_script *script = shell_read(arena, text);
    for (size_t i = 0; i < script->command_count; i++) {
        const char *const *argv = script->commands[i].argv;
        const char *name = argv[0] ? path_basename(argv[0]) : NULL;
        if (name && command_destroys(name, subcommand_of_call(arena, name, argv), argv)) {
            return true;
        }
    }
    return false;
}

const char *shell_suggest(struct arena *arena, const char *text) {
    text += strspn(text, BLANKS);
    if (destroys(arena, text)) {
        return text;
    }
    if (!*following(text)) {
        return first_word(arena, text);
    }
    const char *last = text;
    for (size_t words = arity_of(arena, text); words > 1 && *following(last); words--) {
        last = following(last);
        if (*last == '-') { /* `git -C *` would cover every subcommand */
            return text;
        }
    }
    int length = (int)(last + strcspn(last, BLANKS) - text);
    if (strcspn(text, "$`'\"\\*?") < (size_t)length) { /* so would `$CMD *` */
        return text;
    }
    return arena_printf(arena, "%.*s%s", length, text, *following(last) ? " *" : "*");
}
