#include "policy/decide/files/file.h"

#include "policy/config/loaded.h"
#include "policy/decide/files/exemptions.h"
#include "policy/decide/files/folding.h"
#include "policy/decide/files/git_rules.h"
#include "policy/decide/files/rules.h"
#include "policy/knowledge/needs.h"
#include "policy/knowledge/path_lists.h"
#include "policy/knowledge/probes.h"
#include "policy/knowledge/profiles/rights.h"

/* Why the file is refused whatever the rules say, or NULL. */
static const char *fixed_refusal(struct inquiry *inquiry, enum baseline_class class) {
    const struct judge *judge = inquiry->judge;
    if (inquiry->access == ACCESS_READ && holds(inquiry, FACT_LOST)) {
        return "it has been removed, and was not open for reading";
    }
    if (class == CLASS_FOREIGN) {
        inquiry->answer.quiet = inquiry->access == ACCESS_READ; /* ps tries every process */
        return "it belongs to a process outside this run";
    }
    const char *escaped =
        holds(inquiry, FACT_MAY_IGNORE_CASE)
            ? folding_escaped(judge->policy, judge->arena, inquiry->facts->real, inquiry->access)
            : NULL;
    return escaped
               ? arena_printf(judge->arena,
                              "this disk may ignore case, and spelt another way the name matches %s", escaped)
               : NULL;
}

/* A `commands` scope can replace whatever the written rules do not allow, before yolo or an approval does. */
static bool depends_on_scopes(const struct inquiry *inquiry, const struct decision *decision) {
    return inquiry->judge->policy->command_count > 0 &&
           (decision->action != ACTION_ALLOW || decision->origin == ORIGIN_YOLO ||
            decision->origin == ORIGIN_APPROVAL);
}

/* Adds what a prompt needs to know, and applies a saved approval of the need that the file is part of. */
static void complete_ask(struct inquiry *inquiry, struct decision *ask) {
    const struct judge *judge = inquiry->judge;
    const char *real = inquiry->facts->real;
    unsigned access = ask->access | (holds(inquiry, FACT_CONNECTS) ? ACCESS_CONNECT : 0U);
    const struct need *need = real ? need_of_path(judge->arena, inquiry->places, real, access) : NULL;
    ask->change = inquiry->facts->change;
    if (need) {
        ask->need = need->name;
        surface_apply_approvals(judge, ask);
    }
}

/* Some asks are not worth a prompt. Returns why the call is refused instead, unless that is done quietly. */
static const char *pass_over_probe(struct inquiry *inquiry) {
    const struct judge *judge = inquiry->judge;
    for (const struct probe *probe = PROBES; inquiry->facts->route == ROUTE_SYSCALL && probe->paths;
         probe++) {
        if ((probe->access & inquiry->access) &&
            path_is_listed(judge->arena, inquiry->places, inquiry->facts->real, probe->paths)) {
            holds(inquiry, FACT_CALLER);
            if (probe_is_by(probe, judge->lineage ? judge->lineage->file : NULL)) {
                inquiry->answer.quiet = !probe->advice;
                return probe->advice;
            }
        }
    }
    return NULL;
}

/* Returns as pass_over_probe does. */
static const char *apply_rules(struct inquiry *inquiry, enum baseline_class class, struct ruling *ruling) {
    const char *why = NULL;
    struct file_decisions decisions;
    file_rules_consult(inquiry->judge, inquiry->facts, inquiry->access, inquiry->answer.in_baseline,
                       &decisions);
    bool is_guarded = false;
    for (struct decision *at = decisions.items; at < decisions.items + decisions.count; at++) {
        if (at->action == ACTION_ASK) {
            complete_ask(inquiry, at);
        }
        if (depends_on_scopes(inquiry, at)) {
            holds(inquiry, FACT_CALLER);
        }
        if (!file_is_exempt(inquiry, class, at)) {
            why = !why && at->action == ACTION_ASK && !at->need ? pass_over_probe(inquiry) : why;
            ruling_add(ruling, inquiry->judge->arena, at);
            is_guarded |= at->origin == ORIGIN_GUARD;
        }
    }
    if (inquiry->access == ACCESS_WRITE && !is_guarded) {
        git_consult_name(inquiry->judge, inquiry->facts, ruling);
    }
    return why;
}

static bool needs_no_decision(struct inquiry *inquiry) {
    return holds(inquiry, FACT_NAMELESS) ||
           (holds(inquiry, FACT_INHERITED) && holds(inquiry, FACT_ONLY_USED));
}

static bool is_agents_probe(const struct inquiry *inquiry) {
    const struct judge *judge = inquiry->judge;
    return judge->baseline && inquiry->facts->route == ROUTE_SYSCALL &&
           rights_is_probe(judge->baseline->rights, judge->arena, inquiry->facts->real, inquiry->access);
}

static void decide_access(struct inquiry *inquiry, struct ruling *ruling) {
    const struct file_facts *facts = inquiry->facts;
    struct arena *arena = inquiry->judge->arena;
    struct file_answer *answer = &inquiry->answer;
    if (needs_no_decision(inquiry)) {
        return;
    }
    enum baseline_class class = file_classify(inquiry);
    const char *why = fixed_refusal(inquiry, class);
    if (!why && !answer->needs) {
        answer->in_baseline = class == CLASS_FULL && facts->route == ROUTE_SYSCALL;
        answer->quiet = class == CLASS_PROBE;
        answer->external =
            class != CLASS_FULL && class != CLASS_SHARED && file_is_external(inquiry->places, facts);
        why = apply_rules(inquiry, class, ruling);
        answer->quiet |= !why && ruling->deciding.action != ACTION_ALLOW && is_agents_probe(inquiry);
    }
    if (why || answer->needs) {
        const struct decision refusal =
            system_refusal(facts->real, inquiry->access, why ? why : "too little is known about it");
        ruling_add(ruling, arena, &refusal);
    }
}

struct file_answer decide_file(const struct judge *judge, const struct file_facts *facts, unsigned access,
                               struct ruling *ruling) {
    struct inquiry inquiry = {
        .judge = judge, .places = judge->policy->places, .facts = facts, .writes = access & ACCESS_WRITE};
    if (facts->git.is_about_content) {
        git_consult_content(judge, facts, ruling);
        return inquiry.answer;
    }
    for (inquiry.access = ACCESS_READ; inquiry.access <= ACCESS_WRITE; inquiry.access <<= 1) {
        if (access & inquiry.access) {
            decide_access(&inquiry, ruling);
        }
    }
    return inquiry.answer;
}

bool file_is_plain_baseline_read(const struct judge *judge, const char *real) {
    const struct file_facts facts = {.route = ROUTE_SYSCALL, .real = real, .unknown = FACT_CALLER};
    struct ruling ruling = RULING_EMPTY;
    return decide_file(judge, &facts, ACCESS_READ, &ruling).in_baseline &&
           ruling.deciding.action == ACTION_ALLOW;
}
