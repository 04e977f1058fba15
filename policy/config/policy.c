/* The pipeline: load the scopes, merge them, take the fallback, compose the rules, index them. */
#include "policy/config/loaded.h"

#include <stdlib.h>
#include <string.h>

#include "policy/base/path.h"
#include "policy/config/setting_scripts.h"
#include "policy/discover/discover.h"
#include "policy/discover/git/survey.h"
#include "policy/discover/git/tracker.h"
#include "policy/knowledge/guards/standard_guards.h"
#include "policy/rules/anchors.h"
#include "policy/rules/compose.h"

static struct layer compose_layer(struct policy *policy, bool with_untrusted) {
    struct arena *arena = &policy->arena;
    struct layer layer = {0};
    struct permission *chosen = arena_alloc(arena, policy->scopes.count * sizeof *chosen);
    size_t count = 0;
    for (size_t i = 0; i < policy->scopes.count; i++) {
        const struct scope *scope = policy->scopes.items[i];
        if (scope->trusted || with_untrusted) {
            chosen[count++] = merge_split_directions(arena, &scope->permission);
            settings_add_tools(&layer.tools, arena, scope);
        }
    }
    layer.merged = merge_scopes(arena, chosen, count);
    layer.fallback = compose_fallback(&layer.merged);
    layer.rules = compose_rules(arena, policy->places, &layer.merged, chosen, count);
    return layer;
}

static void compose_layers(struct policy *policy) {
    policy->layers[policy->layer_count++] = compose_layer(policy, false);
    for (size_t i = 0; i < policy->scopes.count && policy->layer_count == 1; i++) {
        if (!policy->scopes.items[i]->trusted) {
            policy->layers[policy->layer_count++] = compose_layer(policy, true);
        }
    }
    policy->yolo = policy->layers[0].tools.yolo && policy->layers[policy->layer_count - 1].tools.yolo;
}

static void append_rules(struct policy *policy, struct ruleset *ruleset, const struct scope *scope,
                         const cJSON *map) {
    const struct permission written = scope_rules(scope, &policy->arena, map);
    const struct permission split = merge_split_directions(&policy->arena, &written);
    ruleset_add(ruleset, &policy->arena, policy->places, &split);
}

/* Takes what a trusted scope holds besides `permission`. */
static void add_extras(struct policy *policy, const struct scope *scope) {
    settings_add(&policy->settings, &policy->arena, scope);
    settings_add_effects(&policy->effects, &policy->arena, scope);
    append_rules(policy, &policy->appended, scope, scope_member(scope, "append"));
    const cJSON *commands = scope_member(scope, "commands");
    for (const cJSON *item = commands ? commands->child : NULL; item; item = item->next) {
        struct command_scope command = {
            .text = item->string, .pattern = pattern_for_text(&policy->arena, policy->places, item->string)};
        append_rules(policy, &command.rules, scope, item);
        ARENA_PUSH(&policy->arena, policy->commands, policy->command_count, command);
    }
}

/* The policy's rulesets by number, and NULL after the last. */
static struct ruleset *ruleset_at(struct policy *policy, size_t number) {
    if (number < policy->layer_count) {
        return &policy->layers[number].rules;
    }
    number -= policy->layer_count;
    if (number < policy->command_count) {
        return &policy->commands[number].rules;
    }
    return number == policy->command_count ? &policy->appended : NULL;
}

static bool allows_writing(const struct ruleset *ruleset, const char *path) {
    const struct query query = {.surface = SURFACE_EXTERNAL_WRITE, .least = SHAPE_FLOATING, .running = true};
    for (size_t i = 0; i < ruleset->count; i++) {
        const struct group *group = &ruleset->groups[i];
        for (size_t j = 0; group_applies(group, &query) && j < group->count; j++) {
            if (group->rules[j].entry->action == ACTION_ALLOW &&
                rule_matches(&group->rules[j], &query, path)) {
                return true;
            }
        }
    }
    return false;
}

static bool is_plantable(void *context, const char *link) {
    struct policy *policy = context;
    if (places_are_open_at(policy->places, link)) {
        return true;
    }
    const struct decision write = {.access = ACCESS_WRITE, .surface = "external_directory", .value = link};
    if (grant_find(policy->approvals.items, policy->approvals.count, &write)) {
        return true;
    }
    for (size_t i = 0; ruleset_at(policy, i); i++) {
        if (allows_writing(ruleset_at(policy, i), link)) {
            return true;
        }
    }
    return false;
}

/* Returns the symlinks that restrictions depend on. */
static struct path_links finish_rules(struct policy *policy) {
    struct anchors anchors = {
        .arena = &policy->arena, .places = policy->places, .plantable = is_plantable, .context = policy};
    struct ruleset *ruleset = NULL;
    for (size_t i = 0; (ruleset = ruleset_at(policy, i)); i++) {
        anchors_resolve(&anchors, ruleset);
        ruleset_finish(ruleset, &policy->arena);
        policy->specific_surfaces |= ruleset->specific_surfaces;
    }
    return anchors.links;
}

/* Servers matter only to rules that can tell one target from another. */
static void load_servers(struct policy *policy, const struct policy_sources *sources) {
    if (!(policy->specific_surfaces & SURFACE_MCP)) {
        return;
    }
    bool project_trusted = sources->trust_project;
    for (size_t i = 0; i < policy->scopes.count; i++) {
        project_trusted |= policy->scopes.items[i]->in_project && policy->layer_count == 1;
    }
    struct arena *arena = &policy->arena;
    struct warnings *warnings = &policy->scopes.warnings;
    settings_add_servers(&policy->servers, arena, path_join(arena, policy->places->agent_dir, "mcp.json"),
                         true, warnings);
    settings_add_servers(&policy->servers, arena,
                         path_join(arena, scopes_base(policy->places), ".pi/mcp.json"), project_trusted,
                         warnings);
}

static void find_write_guards(struct guards *guards) {
    struct arena arena = {0};
    struct listings listings = {.arena = &arena};
    discover_guards(guards, &listings);
    setting_scripts_guard(guards, &listings);
    git_survey_project(guards);
    arena_free(&arena);
}

int policy_load(const struct places *places, const struct policy_sources *sources, struct policy **ret_policy,
                struct error *error) {
    struct policy *policy = must_realloc(NULL, sizeof *policy);
    *policy = (struct policy){.places = places, .settings = settings_default()};
    struct arena *arena = &policy->arena;
    if (scopes_load(&policy->scopes, arena, places, sources, error) < 0 ||
        approvals_load(&policy->approvals, arena, places, error) < 0) {
        policy_free(policy);
        return -EINVAL;
    }
    compose_layers(policy);
    for (size_t i = 0; i < policy->scopes.count; i++) {
        if (policy->scopes.items[i]->trusted) {
            add_extras(policy, policy->scopes.items[i]);
        }
    }
    const struct path_links anchors = finish_rules(policy);
    load_servers(policy, sources);
    policy->guards = guards_new(places);
    standard_guards_add(policy->guards, policy->scopes.files, &anchors);
    policy->git = git_tracker_new(policy->guards, policy->approvals.items, policy->approvals.count);
    guards_defer(policy->guards, find_write_guards);
    ARENA_PUSH(arena, policy->scopes.warnings.items, policy->scopes.warnings.count, NULL);
    *ret_policy = policy;
    return 0;
}

void policy_free(struct policy *policy) {
    if (policy) {
        git_tracker_free(policy->git);
        guards_free(policy->guards);
        scopes_free(&policy->scopes);
        arena_free(&policy->arena);
        free(policy);
    }
}

const struct places *policy_places(const struct policy *policy) {
    return policy->places;
}

const struct settings *policy_settings(const struct policy *policy) {
    return &policy->settings;
}

bool policy_has_upstream_rules(const struct policy *policy) {
    for (size_t i = 0; i < policy->scopes.count; i++) {
        if (policy->scopes.items[i]->kind == SCOPE_UPSTREAM && policy->scopes.items[i]->trusted) {
            return true;
        }
    }
    return false;
}

bool policy_has_command_scopes(const struct policy *policy) {
    return policy->command_count > 0;
}

struct guards *policy_guards(const struct policy *policy) {
    return policy->guards;
}

struct git_tracker *policy_git(const struct policy *policy) {
    return policy->git;
}

const char *const *policy_warnings(const struct policy *policy) {
    return policy->scopes.warnings.items;
}

const struct command_effects *policy_command_effects(const struct policy *policy, const char *program) {
    for (size_t i = policy->effects.count; i > 0; i--) {
        if (strcmp(policy->effects.items[i - 1].name, program) == 0) {
            return &policy->effects.items[i - 1];
        }
    }
    return NULL;
}
