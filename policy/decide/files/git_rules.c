#include "policy/decide/files/git_rules.h"

#include <string.h>

#include "policy/base/table.h"
#include "policy/base/text.h"
#include "policy/decide/files/rules.h"
#include "policy/knowledge/git/keys.h"
#include "policy/knowledge/profiles/rights.h"

static const char REASON[] = "it can make git run code later, outside the sandbox";
static const char TODO_REASON[] = "the rebase is paused, and `git rebase --continue` would run this outside "
                                  "the sandbox. Unless allowed, the "
                                  "line stays as a comment; `git rebase --edit-todo` shows it";
static const char ASTRAY_REASON[] =
    "it sends git to a place where hooks or settings could run code later, outside the sandbox";

bool git_guard_lets_pass(const struct guard *guard, const struct file_facts *facts) {
    if (guard->kind == GUARD_GIT_CONFIG) {
        return facts->git.effect != GIT_EFFECT_UNKNOWN;
    }
    return guard->kind == GUARD_GIT_NESTED && facts->git.effect == GIT_EFFECT_NONE;
}

static bool ask_about_name(const struct judge *judge, const struct file_facts *facts,
                           struct decision *ret_decision) {
    const struct guard guard = {.kind = GUARD_GIT,
                                .extent = GUARD_ENTRY,
                                .path = facts->real,
                                .length = strlen(facts->real),
                                .action = ACTION_ASK,
                                .access = ACCESS_WRITE,
                                .reason = REASON};
    return file_guard_decides(judge, &guard, facts, ACCESS_WRITE, ret_decision);
}

void git_consult_name(const struct judge *judge, const struct file_facts *facts, struct ruling *ruling) {
    enum git_file file = facts->git.file;
    bool is_judged = facts->git.effect == GIT_EFFECT_JUDGED;
    bool matters =
        file == GIT_FILE_HOOK || (!is_judged && (git_file_has_settings(file) || file == GIT_FILE_TARGET));
    struct decision decision;
    if (matters && facts->git.effect != GIT_EFFECT_NONE && ask_about_name(judge, facts, &decision)) {
        ruling_add(ruling, judge->arena, &decision);
    }
}

/* A refusal quotes the setting, and so must not be a way to read the file. */
static bool may_be_quoted(const struct judge *judge, const struct file_facts *facts) {
    struct file_decisions decisions;
    file_rules_consult(judge, facts, ACCESS_READ, false, &decisions);
    for (size_t i = 0; i < decisions.count; i++) {
        if (decisions.items[i].action != ACTION_ALLOW &&
            !decision_is_external_catch_all(&decisions.items[i])) {
            return false;
        }
    }
    return true;
}

static void ask_about_setting(const struct judge *judge, const struct file_facts *facts,
                              const struct git_setting *setting, struct ruling *ruling) {
    struct decision decision = {.action = ACTION_ASK,
                                .access = ACCESS_WRITE,
                                .surface = GIT_SURFACE,
                                .value = git_approval_text(judge->arena, facts->real, setting),
                                .pattern = "git's settings",
                                .origin = ORIGIN_GUARD,
                                .reason = setting->leads_astray              ? ASTRAY_REASON
                                          : facts->git.file == GIT_FILE_TODO ? TODO_REASON
                                                                             : REASON};
    surface_apply_approvals(judge, &decision);
    ruling_add(ruling, judge->arena, &decision);
}

/* An agent may keep a repository of its own, in its own folder, with the project as its work tree. */
static bool is_agents_work_tree(const struct judge *judge, const struct file_facts *facts,
                                const struct git_setting *setting) {
    const struct places *places = policy_places(judge->policy);
    return judge->baseline && same_text(setting->key, "core.worktree") && setting->value &&
           (same_text(setting->value, places->project) || same_text(setting->value, places->work_tree)) &&
           rights_cover(judge->baseline->rights, judge->arena, facts->real, ACCESS_WRITE, CHANGE_ANY);
}

void git_consult_content(const struct judge *judge, const struct file_facts *facts, struct ruling *ruling) {
    struct decision by_name;
    if (!ask_about_name(judge, facts, &by_name)) {
        return; /* a rule of the user's names the file */
    }
    const struct git_settings *before = facts->git.before;
    const struct git_settings *after = facts->git.after;
    if (!after) {
        ruling_add(ruling, judge->arena, &by_name);
        return;
    }
    struct table known = {0};
    for (size_t i = 0; before && i < before->count; i++) {
        table_add(&known, judge->arena, git_setting_text(judge->arena, &before->items[i]));
    }
    for (const struct git_setting *setting = after->items; setting < after->items + after->count; setting++) {
        const char *text = git_setting_is_harmless(setting) ? NULL : git_setting_text(judge->arena, setting);
        if (!text || is_agents_work_tree(judge, facts, setting) ||
            (!table_add(&known, judge->arena, text) && !setting->leads_astray)) {
            continue;
        }
        if (!may_be_quoted(judge, facts)) {
            ruling_add(ruling, judge->arena, &by_name);
            return;
        }
        ask_about_setting(judge, facts, setting, ruling);
    }
}

bool git_may_read_if_staged(const struct ruling *ruling) {
    bool may = ruling->deciding.action == ACTION_ASK;
    for (const struct decision *ask = ruling->asks; may && ask < ruling->asks + ruling->ask_count; ask++) {
        may = origin_is_own(ask->origin) && ask->origin != ORIGIN_GUARD &&
              surface_kind(ask->surface) == KIND_PATH && ask->pattern && strcmp(ask->pattern, "*") != 0;
    }
    return may;
}
