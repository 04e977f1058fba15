#include "policy/decide/files/rules.h"

#include <string.h>

#include "policy/base/text.h"
#include "policy/config/loaded.h"
#include "policy/knowledge/guards/guard_match.h"

bool file_is_external(const struct places *places, const struct file_facts *facts) {
    if (!facts->real) {
        return facts->holds & FACT_CLIMBS;
    }
    bool is_stream =
        facts->real[1] == 'd' && word_in(facts->real, "/dev/null /dev/stdin /dev/stdout /dev/stderr");
    return !is_stream && !path_below(facts->real, places->project);
}

bool file_is_guarded(const struct judge *judge, const char *real, unsigned access) {
    return guards_find(policy_guards(judge->policy), real, access) != NULL;
}

struct subject file_subject(struct arena *arena, const struct file_facts *facts, const char *surface) {
    struct {
        const char *spellings[4];
        const char *suspects[2];
    } *names = arena_alloc(arena, sizeof *names);
    const char *called = same_text(facts->called, facts->real) ? NULL : facts->called;
    names->spellings[0] = facts->real ? facts->real : facts->typed;
    if (!facts->typed) {
        names->suspects[0] = called;
    } else if (facts->real) {
        names->spellings[1] = called;
        if (path_climbs(facts->typed, true)) {
            /* `src/../.env` must not pass for something in `src/`. */
            names->suspects[0] = facts->typed;
        } else if (!same_text(facts->typed, called ? called : facts->real)) {
            names->spellings[called ? 2 : 1] = facts->typed;
        }
    }
    return (struct subject){.surface = surface,
                            .value = names->spellings[0],
                            .spellings = names->spellings,
                            .suspects = names->suspects,
                            .running = !facts->typed};
}

/* A guard that asks gives way to an allow rule of the user's that names the guarded path. */
static bool yields(const struct judge *judge, const struct guard *guard, const char *real, unsigned access) {
    static const char *const surfaces[] = {PATH_SURFACE, EXTERNAL_SURFACE};
    const struct guard_query query = guard_query_for(judge->policy->places, real);
    for (size_t i = 0; guard->action == ACTION_ASK && i < COUNT(surfaces); i++) {
        const struct subject subject = {
            .surface = surfaces[i], .access = access, .value = real, .reach = REACH_NAMED, .running = true};
        if (surface_allows_by_name(judge, &subject, guard_match(guard, &query))) {
            return true;
        }
    }
    return false;
}

bool file_guard_decides(const struct judge *judge, const struct guard *guard, const struct file_facts *facts,
                        unsigned access, struct decision *ret_decision) {
    if (!guard || yields(judge, guard, facts->real, access)) {
        return false;
    }
    /* An agent's tool writes outside the sandbox, where the settings that it adds cannot be judged. */
    bool is_unjudged = facts->route == ROUTE_TOOL && access == ACCESS_WRITE && guard->action == ACTION_ASK &&
                       git_file_has_settings(facts->git.file);
    *ret_decision = (struct decision){.action = guard->action,
                                      .access = access,
                                      .surface = PATH_SURFACE,
                                      .value = facts->real,
                                      .pattern = is_unjudged ? ANY_GIT_SETTING : guard->path,
                                      .is_once_only = is_unjudged,
                                      .origin = ORIGIN_GUARD,
                                      .reason = guard->reason};
    surface_apply_approvals(judge, ret_decision);
    return true;
}

/* One of permwrap's own rules that lets all in a folder be read lets the folder be listed too, as an approval
 * does. */
static void allow_listing(const struct judge *judge, struct subject subject, struct decision *decision) {
    if (decision->action != ACTION_ASK || decision->access != ACCESS_READ ||
        !decision_is_external_catch_all(decision)) {
        return;
    }
    subject.spellings = (const char *const[]){arena_printf(judge->arena, "%s/", subject.value), NULL};
    subject.reach = REACH_NAMED;
    struct decision inside;
    if (surface_decide(judge, &subject, &inside) && inside.action == ACTION_ALLOW &&
        origin_is_own(inside.origin)) {
        *decision = inside;
    }
}

void file_rules_consult(const struct judge *judge, const struct file_facts *facts, unsigned access,
                        bool in_baseline, struct file_decisions *ret_decisions) {
    struct decision *next = ret_decisions->items;
    struct subject subject = file_subject(judge->arena, facts, PATH_SURFACE);
    subject.access = access;
    subject.reach = in_baseline ? REACH_NAMED : REACH_RULES;
    next += surface_decide(judge, &subject, next);
    if (file_is_external(judge->policy->places, facts)) {
        subject.surface = EXTERNAL_SURFACE;
        if (!in_baseline) {
            subject.reach = facts->holds & FACT_AGENT_INFRASTRUCTURE ? REACH_SPECIFIC : REACH_DEFAULT;
        }
        bool decided = surface_decide(judge, &subject, next);
        if (decided && (facts->holds & FACT_IS_FOLDER)) {
            allow_listing(judge, subject, next);
        }
        next += decided;
    }
    if (facts->real) {
        next += file_guard_decides(judge, guards_find(judge->policy->guards, facts->real, access), facts,
                                   access, next);
    }
    ret_decisions->count = (size_t)(next - ret_decisions->items);
}
