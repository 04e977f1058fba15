#include "policy/decide/file.h"

#include <string.h>

#include "policy/base/text.h"
#include "policy/config/loaded.h"
#include "policy/decide/file_rules.h"
#include "policy/decide/folding.h"
#include "policy/decide/guard_relief.h"
#include "policy/knowledge/baseline.h"
#include "policy/knowledge/programs.h"

/* How far a file is exempt from the rules. */
enum baseline_class {
    CLASS_NONE,
    CLASS_FULL,    /* from catch-alls and from patterns that start with a wildcard */
    CLASS_SHARED,  /* only from the catch-all of external_directory */
    CLASS_PROBE,   /* from nothing, but programs do without it, so it is not worth a prompt */
    CLASS_FOREIGN, /* it shows or changes the insides of a process outside the run */
};

/* One access to one file, while it is being decided. */
struct inquiry {
    const struct judge *judge;
    const struct places *places;
    const struct file_facts *facts;
    unsigned access;
    struct file_answer answer;
};

/* An unknown fact counts as false, and the first one that is looked at is reported. */
static bool holds(struct inquiry *inquiry, enum file_fact fact) {
    if ((inquiry->facts->unknown & fact) && !inquiry->answer.needs) {
        inquiry->answer.needs = fact;
    }
    return inquiry->facts->holds & fact;
}

static enum baseline_class class_in_proc(struct inquiry *inquiry) {
    const char *real = inquiry->facts->real;
    /* Writing into a tool's memory would bring foreign code into a sealed run. */
    if (inquiry->access == ACCESS_WRITE && ends_with(real, "/mem") && holds(inquiry, FACT_RUN_IS_SEALED)) {
        return CLASS_FOREIGN;
    }
    bool is_public = inquiry->access == ACCESS_READ &&
                     (baseline_shows_of_any_process(real) ||
                      (baseline_lists_descriptors(real) && holds(inquiry, FACT_PROJECT_PROCESS)));
    return is_public || holds(inquiry, FACT_OWN_PROCESS) ? CLASS_FULL : CLASS_FOREIGN;
}

static enum baseline_class class_by_entry(struct inquiry *inquiry, const struct baseline_entry *entry) {
    if (entry->quiet) {
        return CLASS_PROBE;
    }
    switch (entry->extent) {
    case EXTENT_SHARED:
        return holds(inquiry, FACT_WORLD_READABLE) ? CLASS_SHARED : CLASS_NONE;
    case EXTENT_PUBLIC:
        return holds(inquiry, FACT_WORLD_READABLE) ? CLASS_FULL : CLASS_NONE;
    case EXTENT_MADE:
        return holds(inquiry, FACT_MADE_BY_RUN) ? CLASS_FULL : CLASS_NONE;
    case EXTENT_ENTRY:
        return holds(inquiry, FACT_ONLY_USED) ? CLASS_FULL : CLASS_NONE;
    case EXTENT_TREE:
    case EXTENT_PREFIX:
    case EXTENT_ANCESTOR:
        break;
    }
    return CLASS_FULL;
}

static enum baseline_class classify(struct inquiry *inquiry) {
    const struct file_facts *facts = inquiry->facts;
    if (facts->route != ROUTE_SYSCALL || !inquiry->judge->baseline) {
        return CLASS_NONE;
    }
    if (path_proc_pid(facts->real)) {
        return class_in_proc(inquiry);
    }
    if (holds(inquiry, FACT_OWN_TERMINAL)) {
        return CLASS_FULL;
    }
    inquiry->answer.entry = baseline_find(inquiry->judge->baseline, facts->real, inquiry->access);
    return inquiry->answer.entry ? class_by_entry(inquiry, inquiry->answer.entry) : CLASS_NONE;
}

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

static bool is_permwraps_own(enum origin origin) {
    return origin == ORIGIN_GUARD || origin == ORIGIN_STARTER || origin == ORIGIN_USER ||
           origin == ORIGIN_OPTION;
}

/*
 * Whether a decision about a command's text would rest on a guess. If the program does touch the file, that
 * call is decided in full. A mere mention counts only so that pi-permission-system's files keep their
 * meaning.
 */
static bool rests_on_guess(struct inquiry *inquiry, const struct decision *decision) {
    if (holds(inquiry, FACT_ONLY_MENTIONED) && is_permwraps_own(decision->origin)) {
        return true;
    }
    if (decision->origin == ORIGIN_GUARD) {
        return decision->access == ACCESS_WRITE && holds(inquiry, FACT_WRITE_GUESSED);
    }
    return holds(inquiry, FACT_MAY_BE_NO_PATH) && surface_kind(decision->surface) == KIND_PATH &&
           same_text(decision->pattern, "*");
}

/* Whether a decision is about the agent's own business, or about the TMPDIR that its commands use freely. */
static bool spares_tool(struct inquiry *inquiry, const struct decision *decision) {
    const char *real = inquiry->facts->real;
    if (holds(inquiry, FACT_AGENT_INFRASTRUCTURE) && surface_kind(decision->surface) == KIND_EXTERNAL) {
        return decision->action != ACTION_DENY;
    }
    bool is_own = decision_is_external_catch_all(decision) && path_below(real, inquiry->places->temp_dir);
    for (const char *const *path = inquiry->judge->agent_paths; path && *path; path++) {
        is_own |= path_below(real, *path) != NULL;
    }
    return is_own && decision->action == ACTION_ASK;
}

/* Whether a rule's decision is left out of the answer. */
static bool is_spared(struct inquiry *inquiry, enum baseline_class class, const struct decision *decision) {
    if (inquiry->facts->route == ROUTE_COMMAND) {
        return rests_on_guess(inquiry, decision);
    }
    if (inquiry->facts->route == ROUTE_TOOL) {
        return spares_tool(inquiry, decision);
    }
    bool is_shared =
        decision_is_external_catch_all(decision) &&
        (class == CLASS_SHARED || (decision->action != ACTION_ALLOW && is_git_reading_its_tree(inquiry)));
    inquiry->answer.external &= !is_shared;
    return is_shared;
}

/* Whether a guard's ask about a write is left out of the answer. If not, it may become a checkout's. */
static bool is_relieved(struct inquiry *inquiry, enum baseline_class class, struct decision *decision) {
    if (decision->origin != ORIGIN_GUARD || decision->action != ACTION_ASK || inquiry->access != ACCESS_WRITE) {
        return false;
    }
    const struct guard *guard = guards_find(inquiry->judge->policy->guards, inquiry->facts->real, ACCESS_WRITE);
    if (guard_lets_pass(guard, inquiry->facts)) {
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
    return guard_lets_git_pass(inquiry->judge, guard, inquiry->facts, decision);
}

/* A `commands` scope can replace whatever the written rules do not allow, before yolo or an approval does. */
static bool depends_on_scopes(const struct inquiry *inquiry, const struct decision *decision) {
    return inquiry->judge->policy->command_count > 0 &&
           (decision->action != ACTION_ALLOW || decision->origin == ORIGIN_YOLO ||
            decision->origin == ORIGIN_APPROVAL);
}

static void decide_access(struct inquiry *inquiry, struct ruling *ruling) {
    const struct file_facts *facts = inquiry->facts;
    struct arena *arena = inquiry->judge->arena;
    struct file_answer *answer = &inquiry->answer;
    if (holds(inquiry, FACT_NAMELESS) || (holds(inquiry, FACT_INHERITED) && holds(inquiry, FACT_ONLY_USED))) {
        return;
    }
    enum baseline_class class = classify(inquiry);
    const char *why = fixed_refusal(inquiry, class);
    if (!why && !answer->needs) {
        answer->in_baseline = class == CLASS_FULL;
        answer->quiet = class == CLASS_PROBE;
        answer->external =
            class != CLASS_FULL && class != CLASS_SHARED && file_is_external(inquiry->places, facts);
        struct file_decisions decisions;
        file_rules_consult(inquiry->judge, facts, inquiry->access, answer->in_baseline, &decisions);
        for (struct decision *at = decisions.items; at < decisions.items + decisions.count; at++) {
            if (depends_on_scopes(inquiry, at)) {
                holds(inquiry, FACT_CALLER);
            }
            if (!is_spared(inquiry, class, at) && !is_relieved(inquiry, class, at)) {
                ruling_add(ruling, arena, at);
            }
        }
    }
    if (why || answer->needs) {
        const struct decision refusal =
            system_refusal(facts->real, inquiry->access, why ? why : "too little is known about it");
        ruling_add(ruling, arena, &refusal);
    }
}

struct file_answer decide_file(const struct judge *judge, const struct file_facts *facts, unsigned access,
                               struct ruling *ruling) {
    struct inquiry inquiry = {.judge = judge, .places = judge->policy->places, .facts = facts};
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
