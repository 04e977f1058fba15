#include "policy/config/path_rules.h"

#include <string.h>

#include "policy/config/loaded.h"

struct listing {
    const struct policy *policy;
    struct arena *arena;
    unsigned access;
    struct path_rule *rules;
    size_t count;
};

static void add(struct listing *listing, struct path_rule rule, const struct pattern *pattern) {
    if (rule.action == ACTION_ASK && listing->policy->yolo) {
        rule.action = ACTION_ALLOW;
        rule.is_lifted = true;
    }
    rule.pattern.shape = pattern->shape;
    for (size_t i = 0; i < pattern->count; i++) {
        if (strchr("/*?", pattern->forms[i].text[0])) {
            ARENA_PUSH(listing->arena, rule.pattern.forms, rule.pattern.count, pattern->forms[i]);
        }
    }
    ARENA_PUSH(listing->arena, listing->rules, listing->count, rule);
}

static void add_ruleset(struct listing *listing, const struct ruleset *ruleset, enum rule_role role) {
    for (int external = 0; external <= 1; external++) {
        unsigned surface = surface_bit(external ? "external_directory" : "path", listing->access);
        for (size_t i = 0; i < ruleset->count; i++) {
            const struct group *group = &ruleset->groups[i];
            for (size_t j = 0; group->surfaces & surface && j < group->count; j++) {
                const struct rule *rule = &group->rules[j];
                add(listing,
                    (struct path_rule){.external = external, .role = role, .action = rule->entry->action},
                    &rule->pattern);
            }
        }
    }
}

static void add_approval(struct listing *listing, const struct grant *grant) {
    bool external = surface_kind(grant->surface) == KIND_EXTERNAL;
    if (grant->access != listing->access || (!external && surface_kind(grant->surface) != KIND_PATH)) {
        return;
    }
    struct pattern pattern = {.shape = grant->exact ? SHAPE_ANCHORED : pattern_shape(grant->pattern)};
    pattern_add(&pattern, listing->arena, grant->exact ? grant->pattern : "",
                grant->exact ? "" : grant->pattern, false);
    size_t folder = grant_folder_length(grant);
    if (folder) {
        pattern_add(&pattern, listing->arena, arena_strndup(listing->arena, grant->pattern, folder), "",
                    false);
    }
    add(listing, (struct path_rule){.external = external, .role = ROLE_APPENDED, .action = ACTION_ALLOW},
        &pattern);
}

size_t policy_path_rules(const struct policy *policy, struct arena *arena, unsigned access,
                         struct path_rule **ret_rules) {
    struct listing listing = {.policy = policy, .arena = arena, .access = access};
    const struct pattern everything = pattern_for_text(arena, policy->places, "*");
    for (size_t i = 0; i < policy->layer_count; i++) {
        const struct layer *layer = &policy->layers[i];
        enum rule_role role = i == 0 ? ROLE_MAIN : ROLE_TIGHTEN;
        add(&listing, (struct path_rule){.external = true, .role = role, .action = layer->fallback.action},
            &everything);
        add_ruleset(&listing, &layer->rules, role);
    }
    add_ruleset(&listing, &policy->appended, ROLE_APPENDED);
    for (size_t i = 0; i < policy->approvals.count; i++) {
        add_approval(&listing, &policy->approvals.items[i]);
    }
    for (size_t i = 0; i < policy->command_count; i++) {
        add_ruleset(&listing, &policy->commands[i].rules, ROLE_COMMAND);
    }
    *ret_rules = listing.rules;
    return listing.count;
}
