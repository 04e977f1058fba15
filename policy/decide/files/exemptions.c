#include "policy/decide/files/exemptions.h"

#include "policy/base/text.h"
#include "policy/config/loaded.h"
#include "policy/decide/files/git_rules.h"
#include "policy/decide/files/guard_relief.h"
#include "policy/decide/files/rules.h"
#include "policy/knowledge/env_files.h"
#include "policy/knowledge/profiles/rights.h"
#include "policy/knowledge/programs.h"

/* git cannot work in a subdirectory without looking at the rest of the work tree. */
static bool is_git_reading_its_tree(struct inquiry *inquiry) {
    const struct lineage *caller = inquiry->judge->lineage;
    const char *tree = inquiry->places->work_tree;
    if (inquiry->access != ACCESS_READ || !tree || !path_below(inquiry->facts->real, tree)) {
        return false;
    }
    holds(inquiry, FACT_CALLER);
    return caller && program_identify(inquiry->places, caller->file, caller->argv) == PROGRAM_GIT;
}

/* Whether a process would be exempt from a decision because its file is in the baseline. */
static bool baseline_lifts(struct inquiry *inquiry, enum baseline_class class,
                           const struct decision *decision) {
    if (class != CLASS_FULL) {
        return decision_is_external_catch_all(decision) &&
               (class == CLASS_SHARED || (decision->action == ACTION_ASK && inquiry->access == ACCESS_READ &&
                                          holds(inquiry, FACT_TOOLS_NEED_IT)));
    }
    struct file_decisions named;
    file_rules_consult(inquiry->judge, inquiry->facts, inquiry->access, true, &named);
    for (size_t i = 0; i < named.count; i++) {
        if (named.items[i].action != ACTION_ALLOW && same_text(named.items[i].surface, decision->surface)) {
            return false;
        }
    }
    return true;
}

/* Whether a command that names a file is sure to use it in this way. */
static bool is_certain(struct inquiry *inquiry, enum baseline_class class, const struct decision *decision) {
    enum file_change change = inquiry->facts->change;
    bool is_guess = holds(inquiry, FACT_WRITE_GUESSED);
    if (holds(inquiry, FACT_ONLY_MENTIONED) || !inquiry->facts->real) {
        return false;
    }
    if (holds(inquiry, FACT_MISSING)) {
        return decision->access == ACCESS_WRITE && !is_guess && !change_deletes(change);
    }
    if (is_guess) {
        /* A process would be refused a probe without a prompt, so only here can the user allow it. */
        return decision->access == ACCESS_READ && (decision->action == ACTION_DENY || class == CLASS_PROBE);
    }
    /* `cp a DIR` and `mkdir -p DIR` change what the folder holds, or nothing. */
    return !(holds(inquiry, FACT_IS_FOLDER) && inquiry->writes && !change_deletes(change));
}

/*
 * Under permwrap's own rules, typing a path asks no more than a script would: what the text leaves uncertain
 * is decided when the program makes its call. pi-permission-system's files keep the answers that they have
 * there.
 */
static bool is_exempt_as_typed(struct inquiry *inquiry, enum baseline_class class,
                               const struct decision *decision) {
    if (decision->origin == ORIGIN_GUARD && policy_has_upstream_rules(inquiry->judge->policy)) {
        return holds(inquiry, FACT_ONLY_MENTIONED) ||
               (decision->access == ACCESS_WRITE && holds(inquiry, FACT_WRITE_GUESSED));
    }
    if (origin_is_own(decision->origin) && decision->action != ACTION_ALLOW &&
        (!is_certain(inquiry, class, decision) || baseline_lifts(inquiry, class, decision))) {
        return true;
    }
    return holds(inquiry, FACT_MAY_BE_NO_PATH) && decision->origin != ORIGIN_GUARD &&
           surface_kind(decision->surface) == KIND_PATH && same_text(decision->pattern, "*");
}

/* Whether a decision is about the agent's own business, or about the TMPDIR that its commands use freely. */
static bool is_exempt_for_tool(struct inquiry *inquiry, enum baseline_class class,
                               const struct decision *decision) {
    const char *real = inquiry->facts->real;
    if (holds(inquiry, FACT_AGENT_INFRASTRUCTURE) && surface_kind(decision->surface) == KIND_EXTERNAL) {
        return decision->action != ACTION_DENY;
    }
    bool finds_nothing = !inquiry->writes && decision->action == ACTION_ASK && holds(inquiry, FACT_MISSING);
    if (origin_is_own(decision->origin) && decision->action != ACTION_ALLOW &&
        ((finds_nothing &&
          (decision->origin != ORIGIN_GUARD || !policy_has_upstream_rules(inquiry->judge->policy))) ||
         baseline_lifts(inquiry, class, decision))) {
        return true;
    }
    bool is_own = decision_is_external_catch_all(decision) && path_below(real, inquiry->places->temp_dir);
    for (const char *const *path = inquiry->judge->agent_paths; path && *path; path++) {
        is_own |= path_below(real, *path) != NULL;
    }
    return is_own && decision->action == ACTION_ASK;
}

/* Whether the file is a folder is found out only if that matters. */
static bool is_only_named_like_secrets(struct inquiry *inquiry, const struct decision *decision) {
    const char *real = inquiry->facts->real;
    if (decision->action != ACTION_ASK || !origin_is_own(decision->origin) ||
        !env_pattern_misfits(decision->pattern, real, true)) {
        return false;
    }
    bool is_folder = holds(inquiry, FACT_IS_FOLDER) || inquiry->facts->change == CHANGE_NEW_FOLDER;
    const char *called = inquiry->facts->called;
    return env_pattern_misfits(decision->pattern, real, is_folder) &&
           (!called || env_pattern_misfits(decision->pattern, called, is_folder));
}

/*
 * A confined agent's own settings yield only to a rule that names them, as the rest of its profile does.
 * Their guard still judges each change.
 */
static bool is_catch_all_on_agents_state(const struct inquiry *inquiry, const struct decision *decision) {
    const struct judge *judge = inquiry->judge;
    const char *real = inquiry->facts->real;
    return decision->action == ACTION_DENY && decision->origin != ORIGIN_GUARD && judge->baseline &&
           (same_text(decision->pattern, "*") || decision_is_external_catch_all(decision)) &&
           rights_is_state(judge->baseline->rights, judge->arena, real) &&
           file_is_guarded(judge, real, inquiry->access);
}

static bool is_exempt_from_rule(struct inquiry *inquiry, enum baseline_class class,
                                const struct decision *decision) {
    if (is_only_named_like_secrets(inquiry, decision)) {
        return true;
    }
    if (inquiry->facts->route == ROUTE_COMMAND) {
        return is_exempt_as_typed(inquiry, class, decision);
    }
    if (inquiry->facts->route == ROUTE_TOOL) {
        return is_exempt_for_tool(inquiry, class, decision);
    }
    if ((class == CLASS_COPY || inquiry->is_agents_own) && decision->origin == ORIGIN_GUARD) {
        return decision->action == ACTION_ASK;
    }
    if (is_catch_all_on_agents_state(inquiry, decision)) {
        return true;
    }
    bool is_shared = decision_is_external_catch_all(decision) &&
                     (class == CLASS_SHARED || class == CLASS_COPY ||
                      (decision->action != ACTION_ALLOW && is_git_reading_its_tree(inquiry)) ||
                      (decision->action == ACTION_ASK && holds(inquiry, FACT_TOOLS_NEED_IT)) ||
                      (decision->action == ACTION_ASK && decision->access == ACCESS_READ &&
                       holds(inquiry, FACT_CREATED_BY_RUN)));
    inquiry->answer.external &= !is_shared;
    return is_shared;
}

/* Some writes to a guarded file change nothing that runs later. */
static bool is_exempt_from_guard(struct inquiry *inquiry, enum baseline_class class,
                                 struct decision *decision) {
    if (decision->origin != ORIGIN_GUARD || decision->action != ACTION_ASK ||
        inquiry->access != ACCESS_WRITE) {
        return false;
    }
    const struct guard *guard =
        guards_find(inquiry->judge->policy->guards, inquiry->facts->real, ACCESS_WRITE);
    bool passes = guard_lets_pass(guard, inquiry->facts) || git_guard_lets_pass(guard, inquiry->facts);
    if (passes && !guard_binds_checkouts(guard, inquiry->facts)) {
        return true;
    }
    if (!guard_is_on_project_code(guard)) {
        return false;
    }
    /* Nothing starts in what the run has made in /tmp, and moving it out is judged anew. */
    if (class == CLASS_FULL && guard->path[0] != '/' && (inquiry->facts->holds & FACT_MADE_BY_RUN)) {
        return true;
    }
    holds(inquiry, FACT_CALLER);
    return guard_lets_git_pass(inquiry->judge, guard, inquiry->facts, decision) ||
           (passes && !decision_is_for_checkout(decision));
}

bool file_is_exempt(struct inquiry *inquiry, enum baseline_class class, struct decision *decision) {
    return is_exempt_from_rule(inquiry, class, decision) || is_exempt_from_guard(inquiry, class, decision);
}
