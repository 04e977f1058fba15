#include "policy/decide/file.h"

#include <string.h>

#include "policy/base/text.h"
#include "policy/config/loaded.h"
#include "policy/decide/file_rules.h"
#include "policy/decide/folding.h"
#include "policy/decide/git_rules.h"
#include "policy/decide/guard_relief.h"
#include "policy/knowledge/baseline.h"
#include "policy/knowledge/env_files.h"
#include "policy/knowledge/folders.h"
#include "policy/knowledge/needs.h"
#include "policy/knowledge/path_lists.h"
#include "policy/knowledge/probes.h"
#include "policy/knowledge/programs.h"

/* How far a file is exempt from the rules. */
enum baseline_class {
    CLASS_NONE,
    CLASS_FULL,    /* from catch-alls and from patterns that start with a wildcard */
    CLASS_SHARED,  /* only from the catch-all of external_directory */
    CLASS_COPY,    /* from that, and from the guard on the credentials that the copy lacks */
    CLASS_PROBE,   /* from nothing, but programs do without it, so it is not worth a prompt */
    CLASS_FOREIGN, /* it shows or changes the insides of a process outside the run */
};

/* One access to one file, while it is being decided. */
struct inquiry {
    const struct judge *judge;
    const struct places *places;
    const struct file_facts *facts;
    unsigned access;
    bool writes; /* the request is for writing too, whichever access is being decided */
    struct file_answer answer;
};

/* An unknown fact counts as false, and the first one that is looked at is reported. */
static bool holds(struct inquiry *inquiry, enum file_fact fact) {
    if ((inquiry->facts->unknown & fact) && !inquiry->answer.needs) {
        inquiry->answer.needs = fact;
        inquiry->answer.access = inquiry->access;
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
    case EXTENT_ANCESTOR:
        /* Name rules bind a workspace's packages as they do the project's. */
        return strstr(inquiry->facts->real, "/node_modules/") ? CLASS_SHARED : CLASS_FULL;
    case EXTENT_PREFIX:
        /* Its own folder may be made, but not moved or replaced: that would change more than its parts. */
        return inquiry->access == ACCESS_READ || inquiry->facts->real[entry->length] ||
                       inquiry->facts->change == CHANGE_NEW_FOLDER
                   ? CLASS_FULL
                   : CLASS_NONE;
    case EXTENT_TREE:
        break;
    }
    return CLASS_FULL;
}

static enum baseline_class classify(struct inquiry *inquiry) {
    const struct file_facts *facts = inquiry->facts;
    if (!inquiry->judge->baseline || !facts->real) {
        return CLASS_NONE;
    }
    if (facts->route == ROUTE_SYSCALL && path_proc_pid(facts->real)) {
        return class_in_proc(inquiry);
    }
    /* Whose process it is will be known once the command runs. */
    if (path_proc_pid(facts->real) || (facts->route == ROUTE_COMMAND && holds(inquiry, FACT_OWN_PROCESS))) {
        return facts->route == ROUTE_COMMAND ? CLASS_FULL : CLASS_NONE;
    }
    if (inquiry->access == ACCESS_READ && holds(inquiry, FACT_SETTINGS_COPY)) {
        return CLASS_COPY;
    }
    bool makes_tool_home =
        facts->change == CHANGE_NEW_FOLDER && folder_holds_tool_folders(inquiry->places, facts->real);
    if (makes_tool_home || holds(inquiry, FACT_OWN_TERMINAL)) {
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

/* Whether a process would be spared a decision because its file is in the baseline. */
static bool baseline_lifts(struct inquiry *inquiry, enum baseline_class class,
                           const struct decision *decision) {
    if (class != CLASS_FULL) {
        return decision_is_external_catch_all(decision) &&
               (class == CLASS_SHARED ||
                (inquiry->access == ACCESS_READ && holds(inquiry, FACT_TOOLS_NEED_IT)));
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
static bool spares_command(struct inquiry *inquiry, enum baseline_class class,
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
static bool spares_tool(struct inquiry *inquiry, enum baseline_class class, const struct decision *decision) {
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

/* A folder that is named like an .env file, as a virtualenv often is, holds no secret in itself. */
static bool is_only_named_like_secrets(struct inquiry *inquiry, const struct decision *decision) {
    return decision->action == ACTION_ASK && origin_is_own(decision->origin) &&
           (holds(inquiry, FACT_IS_FOLDER) || inquiry->facts->change == CHANGE_NEW_FOLDER) &&
           (same_text(decision->pattern, ENV_FILE_PATTERN) ||
            same_text(decision->pattern, ENV_VARIANT_PATTERN));
}

/* Whether a rule's decision is left out of the answer. */
static bool is_spared(struct inquiry *inquiry, enum baseline_class class, const struct decision *decision) {
    if (is_only_named_like_secrets(inquiry, decision)) {
        return true;
    }
    if (inquiry->facts->route == ROUTE_COMMAND) {
        return spares_command(inquiry, class, decision);
    }
    if (inquiry->facts->route == ROUTE_TOOL) {
        return spares_tool(inquiry, class, decision);
    }
    if (class == CLASS_COPY && decision->origin == ORIGIN_GUARD) {
        return decision->action == ACTION_ASK;
    }
    bool is_shared = decision_is_external_catch_all(decision) &&
                     (class == CLASS_SHARED || class == CLASS_COPY ||
                      (decision->action != ACTION_ALLOW &&
                       (is_git_reading_its_tree(inquiry) || holds(inquiry, FACT_TOOLS_NEED_IT))) ||
                      (decision->action == ACTION_ASK && decision->access == ACCESS_READ &&
                       holds(inquiry, FACT_CREATED_BY_RUN)));
    inquiry->answer.external &= !is_shared;
    return is_shared;
}

/* Whether a guard's ask about a write is left out of the answer. If not, it may become a checkout's. */
static bool is_relieved(struct inquiry *inquiry, enum baseline_class class, struct decision *decision) {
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

/* A `commands` scope can replace whatever the written rules do not allow, before yolo or an approval does. */
static bool depends_on_scopes(const struct inquiry *inquiry, const struct decision *decision) {
    return inquiry->judge->policy->command_count > 0 &&
           (decision->action != ACTION_ALLOW || decision->origin == ORIGIN_YOLO ||
            decision->origin == ORIGIN_APPROVAL);
}

/* Adds what a prompt needs to know, and applies a saved approval of the known need that the file is part of.
 */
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

/* Some asks are not worth a prompt. Returns why the call is refused instead, if that is to be said at once.
 */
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
        if (!is_spared(inquiry, class, at) && !is_relieved(inquiry, class, at)) {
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
        answer->in_baseline = class == CLASS_FULL && facts->route == ROUTE_SYSCALL;
        answer->quiet = class == CLASS_PROBE;
        answer->external =
            class != CLASS_FULL && class != CLASS_SHARED && file_is_external(inquiry->places, facts);
        why = apply_rules(inquiry, class, ruling);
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
