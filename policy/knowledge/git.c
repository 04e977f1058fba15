#include "policy/knowledge/git.h"

#include <string.h>

#include "policy/base/text.h"
#include "policy/knowledge/programs.h"

/* The subcommands that start others. An alias cannot take the name of one. */
static const char WITH_HELPERS[] =
    "add am archive bisect bisect--helper blame bundle cat-file checkout cherry-pick clone commit "
    "describe diff difftool fetch fetch-pack fsck gc grep index-pack log ls-remote maintenance merge "
    "multi-pack-index mv notes pack-objects pull push range-diff rebase receive-pack remote "
    "remote-http remote-https repack reset restore rev-list revert rm send-pack show sparse-checkout "
    "stash status submodule submodule--helper switch unpack-objects upload-archive upload-pack "
    "worktree";
/* git never starts these unless the user has told it to. */
static const char NEVER_HELPERS[] = "push";
static const char TRANSFER_SERVERS[] = "upload-pack receive-pack upload-archive";

static const struct {
    const char *outer;
    const char *inner;
} HARMLESS_STEPS[] = {
    {"stash", "reset"}, /* these two drop only what has just been saved */
    {"stash", "clean"},
    {"worktree", "reset"}, /* fills the new, empty work tree */
};

const char *const *git_plain_argv(struct arena *arena, const char *real, const char *const *argv) {
    bool is_main_program =
        program_by_name(real, argv) == PROGRAM_GIT && !starts_with(path_basename(real), "git-");
    if (!argv[0] || !is_main_program || !starts_with(path_basename(argv[0]), "git-")) {
        return argv;
    }
    const char **result = NULL;
    size_t count = 0;
    ARENA_PUSH(arena, result, count, "git");
    ARENA_PUSH(arena, result, count, path_basename(argv[0]) + strlen("git-"));
    do {
        ARENA_PUSH(arena, result, count, *++argv);
    } while (*argv);
    return result;
}

enum git_step git_step_kind(const char *outer, const char *inner) {
    for (size_t i = 0; i < COUNT(HARMLESS_STEPS); i++) {
        if (strcmp(outer, HARMLESS_STEPS[i].outer) == 0 && strcmp(inner, HARMLESS_STEPS[i].inner) == 0) {
            return GIT_STEP_HARMLESS;
        }
    }
    bool is_helper =
        strcmp(outer, inner) == 0 || (word_in(outer, WITH_HELPERS) && !word_in(inner, NEVER_HELPERS));
    return is_helper ? GIT_STEP_HELPER : GIT_STEP_USERS;
}

bool git_serves_transfers(const char *subcommand) {
    return word_in(subcommand, TRANSFER_SERVERS);
}
