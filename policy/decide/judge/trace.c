#include "policy/decide/judge/trace.h"

struct decision trace_decision(const struct decision *about, const struct entry *entry) {
    return (struct decision){
        .action = entry->action,
        .access = about->access,
        .surface = about->surface,
        .value = about->value,
        .pattern = entry->pattern,
        .origin = entry->source->origin,
        .file = entry->source->file,
        .reason = entry->reason,
        .line = entry->line,
        .change = about->change,
        .need = about->need,
    };
}

/* Puts an entry, and those that it replaced, in front of `weaker`. */
static const struct decision *chain(struct arena *arena, const struct decision *about,
                                    const struct entry *entry, const struct decision *weaker) {
    if (!entry) {
        return weaker;
    }
    struct decision *loser = arena_alloc(arena, sizeof *loser);
    *loser = trace_decision(about, entry);
    loser->overrode = chain(arena, about, entry->replaced, weaker);
    return loser;
}

const struct decision *trace_losers(struct arena *arena, const struct ruleset *rules,
                                    const struct query *query, const char *const *values,
                                    const struct rule *winner, const struct decision *about) {
    const struct decision *losers = NULL;
    for (size_t i = 0; i < rules->count; i++) {
        const struct group *group = &rules->groups[i];
        for (size_t j = 0; group_applies(group, query) && j < group->count; j++) {
            const struct rule *rule = &group->rules[j];
            const char *const *value = values;
            while (*value && !rule_matches(rule, query, *value)) {
                value++;
            }
            if (*value && rule->position < winner->position) {
                losers = chain(arena, about, rule->entry, losers);
            }
        }
    }
    return chain(arena, about, winner->entry->replaced, losers);
}
