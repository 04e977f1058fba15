#include "policy/advice/lint.h"

#include <string.h>

#include "policy/advice/pattern_mistakes.h"
#include "policy/base/json.h"
#include "policy/base/table.h"
#include "policy/base/text.h"
#include "policy/config/loaded.h"
#include "policy/config/spelling.h"
#include "policy/decide/files/file.h"

static const char LOOSENS[] = "would loosen the policy; it has no effect until you run permwrap policy trust";

struct linter {
    const struct policy *policy;
    const struct lookups *lookups;
    struct arena *arena;
    struct table seen;
    struct finding *findings;
    size_t count;
};

/* A rule under `path` is checked once for each direction, and reported once. */
static void find(struct linter *linter, const char *kind, const struct source *source, int line,
                 const char *about, const char *message) {
    const char *key = arena_printf(linter->arena, "%s %s %d %s", kind, source->file, line, about);
    if (table_add(&linter->seen, linter->arena, key)) {
        ARENA_PUSH(linter->arena, linter->findings, linter->count,
                   (struct finding){kind, source->file, line,
                                    arena_printf(linter->arena, "\"%s\" %s", about, message)});
    }
}

static void find_rule(struct linter *linter, const char *kind, const struct entry *entry,
                      const char *message) {
    if (entry->source->file) {
        find(linter, kind, entry->source, entry->line, entry->pattern ? entry->pattern : "*", message);
    }
}

static const char *name_entry(const struct linter *linter, const struct entry *entry) {
    return arena_printf(linter->arena, "\"%s\": \"%s\" (%s)", entry->pattern, action_name(entry->action),
                        entry->source->file
                            ? arena_printf(linter->arena, "%s:%d", entry->source->file, entry->line)
                            : origin_name(entry->source->origin));
}

/* The last rule that matches the text of `rule`, read as a value. */
static const struct rule *probe(const struct ruleset *rules, const struct group *group,
                                const struct rule *rule) {
    const struct query query = {.name = group->name, .surface = surface_bit(group->name, 0), .running = true};
    return ruleset_last(rules, &query, (const char *const[]){rule->pattern.forms[0].text, NULL});
}

static void check_shadow(struct linter *linter, const struct ruleset *rules, const struct group *group,
                         const struct rule *rule) {
    const struct rule *later = probe(rules, group, rule);
    if (!later || later->position <= rule->position || later->entry->action == rule->entry->action ||
        strchr(later->entry->pattern, '?')) {
        return;
    }
    if (later->pattern.shape == SHAPE_CATCH_ALL) {
        find_rule(linter, "catch-all-last", later->entry,
                  arena_printf(linter->arena,
                               "is a catch-all placed after %s, which it overrides; the last match decides, "
                               "so put it first",
                               name_entry(linter, rule->entry)));
        return;
    }
    const char *text = rule->pattern.forms[0].text;
    if (!ends_with(text, " *") ||
        pattern_matches(&later->pattern, arena_strndup(linter->arena, text, strlen(text) - 2))) {
        find_rule(linter, "shadowed", rule->entry,
                  arena_printf(linter->arena, "never decides: it is shadowed by the later %s",
                               name_entry(linter, later->entry)));
    }
}

static void check_directory(struct linter *linter, const struct ruleset *rules, const struct group *group,
                            const struct rule *rule) {
    const char *text = rule->entry->pattern;
    const char *path = rule->pattern.forms[rule->pattern.count - 1].text;
    if (!(group->surfaces & SURFACES_DIRECTED) || strpbrk(text, "*?") ||
        !(ends_with(text, "/") || linter->lookups->exists(arena_printf(linter->arena, "%s/.", path)))) {
        return;
    }
    const struct query query = {.surface = group->surfaces, .least = SHAPE_ANCHORED, .anchor = strlen(path)};
    if (!ruleset_last(rules, &query,
                      (const char *const[]){arena_printf(linter->arena, "%s/*", path), NULL})) {
        find_rule(linter, "directory", rule->entry,
                  arena_printf(linter->arena, "names a directory but nothing in it; add \"%s%s*\"", text,
                               ends_with(text, "/") ? "" : "/"));
    }
}

/* The baseline spares the system's certificates, but Python keeps copies of them in each virtualenv. */
static void check_public_certificates(struct linter *linter) {
    static const char bundle[] = ".venv/lib/python3/site-packages/pip/_vendor/certifi/cacert.pem";
    const struct policy *policy = linter->policy;
    const struct judge judge = {.policy = policy, .lookups = linter->lookups, .arena = linter->arena};
    struct ruling ruling = RULING_EMPTY;
    decide_file(&judge,
                &(struct file_facts){.real = path_join(linter->arena, policy->places->project, bundle)},
                ACCESS_READ, &ruling);
    const struct decision *found = &ruling.deciding;
    if (found->action != ACTION_ALLOW && found->file && found->pattern && ends_with(found->pattern, ".pem")) {
        find(linter, "breaks", &(struct source){.file = found->file}, found->line, found->pattern,
             "also matches public CA bundles in a virtualenv, which breaks HTTPS for pip and requests; add "
             "\"*/certifi/cacert.pem\": \"allow\" after it");
    }
}

static void check_rules(struct linter *linter, const struct ruleset *rules) {
    for (size_t i = 0; i < rules->count; i++) {
        for (size_t j = 0; j < rules->groups[i].count; j++) {
            check_shadow(linter, rules, &rules->groups[i], &rules->groups[i].rules[j]);
            check_directory(linter, rules, &rules->groups[i], &rules->groups[i].rules[j]);
        }
    }
}

/* Beside `npm run test` or `npm run test *`, the pattern `npm run test:*` does mean a colon. */
static bool means_a_colon(struct arena *arena, const struct table *patterns, const char *pattern) {
    if (!ends_with(pattern, ":*")) {
        return false;
    }
    const char *stem = arena_strndup(arena, pattern, strlen(pattern) - strlen(":*"));
    return table_find(patterns, stem) || table_find(patterns, arena_printf(arena, "%s *", stem));
}

static void check_patterns(struct linter *linter, const struct surface *surface) {
    struct table patterns = {0};
    for (size_t i = 0; i < surface->count; i++) {
        table_add(&patterns, linter->arena, surface->entries[i].pattern);
    }
    for (size_t i = 0; i < surface->count; i++) {
        const struct entry *entry = &surface->entries[i];
        const char *mistake = pattern_mistake(entry->pattern, surface_bit(surface->name, ACCESS_READ));
        if (mistake && !means_a_colon(linter->arena, &patterns, entry->pattern)) {
            find_rule(linter, "pattern", entry, mistake);
        }
    }
}

static void check_names(struct linter *linter, const struct permission *permission) {
    for (size_t i = 0; i < permission->count; i++) {
        const struct surface *surface = &permission->surfaces[i];
        const char *hint = surface_hint(surface->name);
        check_patterns(linter, surface);
        if (surface_looks_like_pattern(surface->name) || pattern_mistake(surface->name, 0)) {
            find(linter, "misplaced", surface->source, surface->line, surface->name,
                 "is taken for an extension's tool; patterns go inside a surface, such as \"path\" or "
                 "\"bash\"");
        } else if (hint) {
            find(linter, "misspelt", surface->source, surface->line, surface->name,
                 arena_printf(linter->arena, "is taken for an extension's tool; did you mean \"%s\"?", hint));
        } else if (surface->is_map && strcmp(surface->name, "*") == 0) {
            find(linter, "ignored", surface->source, surface->line, "*",
                 "is ignored: the default is an action, not a map");
        }
    }
}

static void check_scope(struct linter *linter, const struct scope *scope) {
    check_names(linter, &scope->permission);
    struct permission extra = scope_rules(scope, linter->arena, scope_member(scope, "append"));
    check_names(linter, &extra);
    const cJSON *commands = scope_member(scope, "commands");
    for (const cJSON *item = commands ? commands->child : NULL; item; item = item->next) {
        const char *mistake = pattern_mistake(item->string, SURFACE_BASH);
        if (mistake) {
            find(linter, "pattern", &scope->source, document_line(item), item->string, mistake);
        }
        extra = scope_rules(scope, linter->arena, item);
        check_names(linter, &extra);
    }
    for (size_t i = 0; i < scope->document.repeat_count; i++) {
        const struct repeat *repeat = &scope->document.repeats[i];
        find(linter, "repeated", &scope->source, repeat->line, repeat->key,
             "is repeated: it keeps this place in the order, but takes the later value");
    }
    if (!scope->trusted && json_flag(scope->document.root, "yoloMode") && !linter->policy->yolo) {
        find(linter, "loosens", &scope->source, document_line(scope_member(scope, "yoloMode")), "yoloMode",
             LOOSENS);
    }
}

/* An action and a map do not merge: the stronger one drops all that the weaker said. */
static void check_replacements(struct linter *linter) {
    struct table latest = {0};
    const struct scopes *scopes = &linter->policy->scopes;
    for (size_t i = 0; i < scopes->count; i++) {
        const struct permission split = merge_split_directions(linter->arena, &scopes->items[i]->permission);
        for (size_t j = 0; scopes->items[i]->trusted && j < split.count; j++) {
            struct surface *surface = &split.surfaces[j];
            struct table_entry *known = table_put(&latest, linter->arena, surface->name);
            const struct surface *weak = known->value;
            known->value = surface;
            if (!weak || !weak->source->file || weak->count == 0 || weak->is_map == surface->is_map ||
                (surface->is_map && surface->count && strcmp(surface->entries[0].pattern, "*") == 0)) {
                continue;
            }
            find(linter, "replaces", surface->source, surface->line, surface->name,
                 arena_printf(linter->arena, "replaces all that %s:%d says of it; only two maps merge",
                              weak->source->file, weak->line));
        }
    }
}

/* Tries each rule of `samples` as a value, with and without the untrusted files. */
static void check_loosening(struct linter *linter, const struct ruleset *samples) {
    const struct layer *layers = linter->policy->layers;
    for (size_t i = 0; i < samples->count; i++) {
        const struct group *group = &samples->groups[i];
        const struct entry none = {.action = ACTION_ALLOW};
        bool has_default = !(group->surfaces & (SURFACE_PATH_READ | SURFACE_PATH_WRITE));
        for (size_t j = 0; j < group->count; j++) {
            const struct rule *without = probe(&layers[0].rules, group, &group->rules[j]);
            const struct rule *with = probe(&layers[1].rules, group, &group->rules[j]);
            const struct entry *before = has_default ? &layers[0].fallback : &none;
            if (with && with->entry->action > (without ? without->entry : before)->action) {
                find_rule(linter, "loosens", with->entry, LOOSENS);
            }
        }
    }
}

size_t lint_policy(const struct judge *judge, struct finding **ret_findings) {
    const struct policy *policy = judge->policy;
    struct linter linter = {.policy = policy, .lookups = judge->lookups, .arena = judge->arena};
    for (size_t i = 0; i < policy->scopes.count; i++) {
        check_scope(&linter, policy->scopes.items[i]);
    }
    check_replacements(&linter);
    check_public_certificates(&linter);
    for (size_t i = 0; i < policy->layer_count; i++) {
        check_rules(&linter, &policy->layers[i].rules);
    }
    check_rules(&linter, &policy->appended);
    for (size_t i = 0; i < policy->command_count; i++) {
        check_rules(&linter, &policy->commands[i].rules);
    }
    if (policy->layer_count > 1) {
        check_loosening(&linter, &policy->layers[0].rules);
        check_loosening(&linter, &policy->layers[1].rules);
        if (policy->layers[1].fallback.action > policy->layers[0].fallback.action) {
            find_rule(&linter, "loosens", &policy->layers[1].fallback, LOOSENS);
        }
    }
    *ret_findings = linter.findings;
    return linter.count;
}
