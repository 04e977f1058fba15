#include "policy/decide/files/guard_relief.h"

#include <string.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/decide/judge/surface.h"
#include "policy/knowledge/guards/guard_match.h"

/* As a name in the project, so that `policy allow` takes it. */
static const char CHECKOUT_NAME[] = "/<settings that git checks out>";
/* The subcommands that write a work tree from commits. */
static const char CHECKOUTS[] =
    "bisect checkout checkout--worker checkout-index cherry-pick clone merge pull "
    "read-tree rebase reset restore revert sparse-checkout stash switch worktree";

static bool is_on_setting(const struct guard *guard) {
    return guard->kind == GUARD_SETTING || guard->kind == GUARD_AGENT_RULES ||
           guard->kind == GUARD_SETTING_FOLDER;
}

bool guard_is_on_project_code(const struct guard *guard) {
    return is_on_setting(guard) || guard->kind == GUARD_SCRIPT || guard->kind == GUARD_GIT ||
           guard->kind == GUARD_GIT_NESTED;
}

/* git runs no hook with a dot in its name. husky removes and rewrites such a file at each install. */
static bool is_beside_hooks(const struct guard *guard, const char *real) {
    const char *below = guard->kind == GUARD_GIT ? path_below(real, guard->path) : NULL;
    return below && strchr(below, '.') && !strchr(below, '/');
}

bool guard_lets_pass(const struct guard *guard, const struct file_facts *facts) {
    if (guard->kind == GUARD_SETTING_FOLDER) {
        return facts->change != CHANGE_ANY || facts->route != ROUTE_SYSCALL;
    }
    switch (facts->change) {
    case CHANGE_NOTHING:
        return guard->access == ACCESS_WRITE;
    case CHANGE_NEW_FOLDER:
    case CHANGE_FOLDER_REMOVAL:
        return is_on_setting(guard);
    case CHANGE_REMOVAL:
        return guard->kind == GUARD_SETTING || is_beside_hooks(guard, facts->real);
    case CHANGE_ANY:
    case CHANGE_IN_PLACE:
        break;
    }
    return false;
}

bool guard_binds_checkouts(const struct guard *guard, const struct file_facts *facts) {
    return guard->kind == GUARD_SETTING && facts->change == CHANGE_REMOVAL && facts->route == ROUTE_SYSCALL;
}

/* A hook's or a script's guard may also be on git's own files and on the user's. */
static bool may_be_tracked(const struct places *places, const struct guard *guard, const char *real) {
    bool is_in_tree = path_below(real, places->work_tree ? places->work_tree : places->project) &&
                      !(places->git_common_dir && path_below(real, places->git_common_dir));
    return (is_on_setting(guard) || is_in_tree) && !strstr(real, "/.git/") && !ends_with(real, "/.git");
}

bool guard_lets_git_pass(const struct judge *judge, const struct guard *guard, const struct file_facts *facts,
                         struct decision *decision) {
    const struct places *places = policy_places(judge->policy);
    const char *subcommand = lineage_git_subcommand(judge->lineage, places, judge->arena);
    if (!subcommand || !may_be_tracked(places, guard, facts->real)) {
        return false;
    }
    bool removes = change_deletes(facts->change) || facts->change == CHANGE_NEW_FOLDER;
    if (removes && strcmp(subcommand, "worktree") == 0 && guard_after_agent_worktree(places, facts->real)) {
        return true;
    }
    if (word_in(subcommand, CHECKOUTS)) {
        decision->value = arena_printf(judge->arena, "%s%s", places->project, CHECKOUT_NAME);
        decision->reason = arena_printf(judge->arena,
                                        "git is changing tracked files that run later outside the sandbox, "
                                        "starting with %s. If refused, it "
                                        "stops half done. To finish once this is allowed, `git restore` the "
                                        "files that `git status` lists; "
                                        "after a failed merge or pull, run `git stash -u` and repeat it",
                                        facts->real);
        surface_apply_approvals(judge, decision);
    }
    return false;
}

bool decision_is_for_checkout(const struct decision *decision) {
    return ends_with(decision->value, CHECKOUT_NAME);
}
