#include "policy/decide/judge/surface.h"

#include <string.h>

#include "policy/config/loaded.h"
#include "policy/decide/judge/command.h"
#include "policy/decide/judge/trace.h"

/* A subject, in the terms that rulesets are searched in. */
struct inquiry {
    const struct judge *judge;
    const struct subject *subject;
    const char *const *spellings;
    struct query any; /* every rule */
    enum shape least; /* the widest shape within reach */
};

static const struct rule *last_within(const struct inquiry *inquiry, const struct ruleset *rules,
                                      enum shape least, const char *const *values) {
    struct query query = inquiry->any;
    query.least = least;
    const struct rule *within = ruleset_last(rules, &query, values);
    if (!within || least == SHAPE_CATCH_ALL || within->entry->action == ACTION_ALLOW) {
        return within;
    }
    /* Passing over wide rules must never give a stricter answer than the whole list does. */
    const struct rule *last = ruleset_last(rules, &inquiry->any, values);
    if (last->entry->action <= within->entry->action) {
        return within;
    }
    return last->entry->action == ACTION_ALLOW ? NULL : last;
}

/* `otherwise` is the answer that holds if no rule matches a spelling. */
static const struct rule *find_rule(const struct inquiry *inquiry, const struct ruleset *rules,
                                    enum shape least, enum action otherwise) {
    const struct rule *found = last_within(inquiry, rules, least, inquiry->spellings);
    for (const char *const *suspect = inquiry->subject->suspects; suspect && *suspect; suspect++) {
        const struct rule *rule = last_within(inquiry, rules, least > SHAPE_FLOATING ? least : SHAPE_FLOATING,
                                              (const char *const[]){*suspect, NULL});
        if (rule && rule->entry->action < (found ? found->entry->action : otherwise) &&
            (!found || rule->position > found->position)) {
            found = rule;
        }
    }
    return found;
}

/* Makes `winner` the decision, and keeps the one before it for explanations. */
static void override(const struct judge *judge, struct decision *decision, struct decision winner) {
    if (judge->trace && decision->origin && !winner.overrode) {
        winner.overrode = memcpy(arena_alloc(judge->arena, sizeof *decision), decision, sizeof *decision);
    }
    *decision = winner;
}

static void decide_layers(const struct inquiry *inquiry, struct decision *decision) {
    const struct judge *judge = inquiry->judge;
    for (size_t i = 0; i < judge->policy->layer_count; i++) {
        const struct layer *layer = &judge->policy->layers[i];
        const struct entry *entry = inquiry->subject->reach == REACH_DEFAULT ? &layer->fallback : NULL;
        const struct rule *rule =
            find_rule(inquiry, &layer->rules, inquiry->least, entry ? entry->action : ACTION_ALLOW);
        entry = rule ? rule->entry : entry;
        if (!entry || (i > 0 && entry->action >= decision->action)) {
            continue;
        }
        struct decision winner = trace_decision(decision, entry);
        if (judge->trace && rule) {
            winner.overrode =
                trace_losers(judge->arena, &layer->rules, &inquiry->any, inquiry->spellings, rule, &winner);
        }
        override(judge, decision, winner);
    }
}

/* In added rules, any allow counts; a restriction must be within reach. */
static const struct rule *find_added(const struct inquiry *inquiry, const struct ruleset *rules) {
    const struct rule *rule = find_rule(inquiry, rules, SHAPE_CATCH_ALL, ACTION_ALLOW);
    if (!rule || rule->entry->action == ACTION_ALLOW) {
        return rule;
    }
    return find_rule(inquiry, rules, inquiry->least, ACTION_ALLOW);
}

static bool runs_under(const struct judge *judge, const struct command_scope *scope) {
    for (const struct lineage *program = judge->lineage; program; program = program->parent) {
        for (const char *const *text = command_spellings(judge, program); *text; text++) {
            if (pattern_matches(&scope->pattern, *text)) {
                return true;
            }
        }
    }
    return false;
}

static const struct rule *find_for_command(const struct inquiry *inquiry) {
    const struct policy *policy = inquiry->judge->policy;
    for (size_t i = policy->command_count; i > 0 && inquiry->judge->lineage; i--) {
        const struct rule *rule = find_added(inquiry, &policy->commands[i - 1].rules);
        if (rule && runs_under(inquiry->judge, &policy->commands[i - 1])) {
            return rule;
        }
    }
    return NULL;
}

/* What the written rules say. The decision has no origin if none applies. */
static void decide_by_rules(const struct judge *judge, const struct subject *subject, size_t anchor,
                            struct decision *decision) {
    static const enum shape least[] = {[REACH_SPECIFIC] = SHAPE_FLOATING, [REACH_NAMED] = SHAPE_ANCHORED};
    const char *const alone[] = {subject->value, NULL};
    const struct inquiry inquiry = {
        .judge = judge,
        .subject = subject,
        .spellings = subject->spellings ? subject->spellings : alone,
        .any = {.name = subject->surface,
                .surface = surface_bit(subject->surface, subject->access),
                .running = subject->running,
                .anchor = anchor},
        .least = least[subject->reach],
    };
    *decision = (struct decision){.action = ACTION_ALLOW,
                                  .access = subject->access,
                                  .surface = subject->surface,
                                  .value = subject->value};
    decide_layers(&inquiry, decision);

    const struct rule *added = NULL;
    if (decision->action != ACTION_DENY && judge->policy->appended.count &&
        (added = find_added(&inquiry, &judge->policy->appended))) {
        override(judge, decision, trace_decision(decision, added->entry));
    }
    /* With `anchor`, the question is whether a rule lifts a guard. If none does, a `commands` scope still
     * may. */
    if ((decision->action != ACTION_ALLOW || (anchor && !decision->origin)) &&
        (added = find_for_command(&inquiry))) {
        override(judge, decision, trace_decision(decision, added->entry));
    }
}

void surface_apply_approvals(const struct judge *judge, struct decision *decision) {
    const struct approvals *approvals = &judge->policy->approvals;
    const struct grant *grant =
        decision->action == ACTION_ASK ? grant_find(approvals->items, approvals->count, decision) : NULL;
    if (grant) {
        const struct source source = {.origin = ORIGIN_APPROVAL, .file = grant->file};
        const struct entry entry = {.pattern = grant->pattern, .action = ACTION_ALLOW, .source = &source};
        override(judge, decision, trace_decision(decision, &entry));
    }
}

bool surface_decide(const struct judge *judge, const struct subject *subject, struct decision *ret_decision) {
    decide_by_rules(judge, subject, 0, ret_decision);
    if (ret_decision->action == ACTION_ASK && judge->policy->yolo) {
        ret_decision->action = ACTION_ALLOW;
        ret_decision->origin = ORIGIN_YOLO;
    }
    surface_apply_approvals(judge, ret_decision);
    return ret_decision->origin != ORIGIN_NONE;
}

void surface_judge(const struct judge *judge, const struct subject *subject, struct ruling *ruling) {
    struct decision decision;
    if (surface_decide(judge, subject, &decision)) {
        ruling_add(ruling, judge->arena, &decision);
    }
}

void surface_floor(const struct judge *judge, const char *floor, const struct decision *decision,
                   struct ruling *ruling) {
    static const struct source builtin = {.origin = ORIGIN_BUILTIN};
    bool floored = decision->action != ACTION_DENY && !judge->policy->yolo;
    /* The floor's ask goes first. A prompt keeps only the first ask about each value, and an approval such as
     * `eval *` may cover the rule's ask but never the floor's. */
    if (floored) {
        const struct entry entry = {.pattern = floor, .action = ACTION_ASK, .source = &builtin};
        struct decision raised = decision->action == ACTION_ALLOW ? *decision : (struct decision){0};
        override(judge, &raised, trace_decision(decision, &entry));
        surface_apply_approvals(judge, &raised);
        ruling_add(ruling, judge->arena, &raised);
    }
    if (decision->origin && !(floored && decision->action == ACTION_ALLOW)) {
        ruling_add(ruling, judge->arena, decision);
    }
}

bool surface_has_specific(const struct judge *judge, const char *surface) {
    return (judge->policy->specific_surfaces & surface_bit(surface, 0)) != 0;
}

bool surface_names_word(const struct judge *judge, const char *word) {
    struct subject subject = {.surface = "path", .value = word, .reach = REACH_SPECIFIC};
    struct decision decision = {.action = ACTION_ALLOW};
    for (unsigned access = ACCESS_READ; access <= ACCESS_WRITE && decision.action == ACTION_ALLOW;
         access <<= 1) {
        subject.access = access;
        decide_by_rules(judge, &subject, 0, &decision);
    }
    return decision.action != ACTION_ALLOW;
}

bool surface_allows_by_name(const struct judge *judge, const struct subject *subject, size_t anchor) {
    struct decision decision;
    decide_by_rules(judge, subject, anchor, &decision);
    return decision.origin && decision.action == ACTION_ALLOW;
}
