#include "supervisor/audit/show/sessions.h"

#include "policy/base/table.h"

enum { MAX_NAMES = 6 };

bool run_is_eventful(const struct run_tree *run) {
    return run->changes || run->findings.first;
}

bool run_is_folded(const struct run_tree *run) {
    return run->role == SESSION_HELPER && !run_is_eventful(run);
}

const char *counted(struct arena *arena, size_t count, const char *noun) {
    return count ? arena_printf(arena, "%zu %s%s", count, noun, count == 1 ? "" : "s") : "";
}

static const char *joined(struct arena *arena, const char *list, const char *item) {
    return arena_printf(arena, "%s%s%s", list, list[0] && item[0] ? ", " : "", item);
}

/* The first few of some names, each once. */
struct names {
    struct table seen;
    const char *text;
};

static void add_name(struct names *names, struct arena *arena, const char *name) {
    if (name && names->seen.count <= MAX_NAMES && table_add(&names->seen, arena, name)) {
        names->text = joined(arena, names->text, names->seen.count > MAX_NAMES ? "…" : name);
    }
}

static const char *describe_helpers(struct arena *arena, const struct run_group *group) {
    struct names names = {.text = ""};
    size_t count = 0;
    for (const struct run_tree *run = group->runs; run; run = run->next) {
        if (run_is_folded(run)) {
            count++;
            add_name(&names, arena, run->program);
        }
    }
    return count ? arena_printf(arena, "%s that %s ran for itself (%s)", counted(arena, count, "program"),
                                group->agent, names.text)
                 : "";
}

static const char *describe_hosts(struct arena *arena, const struct run_group *group) {
    struct names names = {.text = ""};
    bool has_more = false;
    for (const struct run_tree *run = group->runs; run; run = run->next) {
        size_t named = 0;
        for (const struct run_finding *finding = run->findings.first; finding; finding = finding->next) {
            add_name(&names, arena, finding->host);
            named += finding->kind == FOUND_HOST;
        }
        has_more |= run->findings.counts[FOUND_HOST] > named;
    }
    add_name(&names, arena, has_more ? "…" : NULL);
    return names.text;
}

static void sum_up(struct arena *arena, struct run_group *group) {
    size_t failed = 0;
    size_t prompts = 0;
    size_t refusals = 0;
    for (const struct run_tree *run = group->runs; run; run = run->next) {
        const int64_t end_ms = run_end_ms(run);
        group->end_ms = end_ms > group->end_ms ? end_ms : group->end_ms;
        group->agent = run->agent[0] && !group->agent ? run->agent : group->agent;
        group->commands += run->role == SESSION_COMMAND;
        group->probes += run->matches[TONE_PROBE];
        failed += run->role == SESSION_COMMAND && run->failed;
        prompts += run->findings.prompts;
        refusals += run->findings.counts[FOUND_REFUSED];
    }
    group->agent = group->agent ? group->agent : "an agent";
    const char *commands = group->commands ? counted(arena, group->commands, "command") : "no commands";
    group->totals =
        joined(arena, failed ? arena_printf(arena, "%s (%zu failed)", commands, failed) : commands,
               counted(arena, prompts, "prompt"));
    group->refused = counted(arena, refusals, "refusal");
    group->hosts = describe_hosts(arena, group);
    group->helpers = describe_helpers(arena, group);
}

struct run_group *sessions_group(struct arena *arena, struct run_tree *runs) {
    struct run_group *first = NULL;
    struct run_group **end = &first;
    struct table last_runs = {0}; /* by session */
    for (struct run_tree *run = runs, *next; run; run = next) {
        next = run->next;
        run->next = NULL;
        struct table_entry *last = run->session ? table_put(&last_runs, arena, run->session) : NULL;
        if (last && last->value) {
            ((struct run_tree *)last->value)->next = run;
        } else {
            *end = arena_alloc(arena, sizeof **end);
            **end = (struct run_group){
                .session = run->session, .cwd = run->cwd, .runs = run, .start_ms = run->root.label.time_ms};
            end = &(*end)->next;
        }
        if (last) {
            last->value = run;
        }
    }
    for (struct run_group *group = first; group; group = group->next) {
        sum_up(arena, group);
    }
    return first;
}
