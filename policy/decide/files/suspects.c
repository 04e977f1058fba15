#include "policy/decide/files/suspects.h"

#include <string.h>

#include "policy/base/path.h"
#include "policy/base/table.h"
#include "policy/base/text.h"
#include "policy/config/path_rules.h"
#include "policy/knowledge/guards/guards.h"
#include "policy/rules/wildcard.h"

/* A space before a final star is optional. */
static const char NOT_IN_A_PART[] = "*?/ ";

static const char *last_part(struct arena *arena, const char *wildcard) {
    const char *end = wildcard + strlen(wildcard);
    while (end > wildcard && strchr(NOT_IN_A_PART, end[-1])) {
        end--;
    }
    const char *start = end;
    while (start > wildcard && !strchr(NOT_IN_A_PART, start[-1])) {
        start--;
    }
    return arena_strndup(arena, start, (size_t)(end - start));
}

/* A `*` or `?` in a folder's name becomes a wildcard here, which only adds suspects. */
static void add(struct suspects *suspects, struct arena *arena, const char *wildcard) {
    if (!table_add(&suspects->seen, arena, wildcard)) {
        return;
    }
    ARENA_PUSH(arena, suspects->patterns, suspects->count,
               (struct suspect_pattern){wildcard, last_part(arena, wildcard)});
    suspects->hash = table_hash(arena_printf(arena, "%llx %s", (unsigned long long)suspects->hash, wildcard));
}

static bool may_match_in(const struct form *form, const char *tree) {
    size_t length = strlen(tree);
    return strncmp(form->text, tree, form->literal < length ? form->literal : length) == 0;
}

struct suspects suspects_of_project(const struct policy *policy, struct arena *arena) {
    const char *project = policy_places(policy)->project;
    struct suspects suspects = {0};
    struct path_rule *rules = NULL;
    size_t count = policy_path_rules(policy, arena, ACCESS_READ, &rules);
    for (const struct path_rule *rule = rules; rule < rules + count; rule++) {
        /* What yolo lets through is still masked, and so has to be noticed. */
        bool restricts = !rule->external && (rule->action != ACTION_ALLOW || rule->is_lifted);
        for (size_t i = 0; restricts && i < rule->pattern.count; i++) {
            if (may_match_in(&rule->pattern.forms[i], project)) {
                add(&suspects, arena, rule->pattern.forms[i].text);
            }
        }
    }
    for (const struct guard *guard = guards_first(policy_guards(policy), ACCESS_READ); guard;
         guard = guard->next) {
        const char *path = guard->path;
        if (!(guard->access & ACCESS_READ)) {
            continue;
        }
        if (path[0] != '/') {
            add(&suspects, arena, arena_printf(arena, "*%.*s*", (int)strcspn(path, "[\\?"), path));
        } else if (path_below(path, project) || path_below(project, path)) {
            add(&suspects, arena, arena_printf(arena, "%s*", path));
        }
    }
    return suspects;
}

bool suspects_may_have_name(const struct suspects *suspects, const char *name) {
    for (size_t i = 0; i < suspects->count; i++) {
        if (strstr(name, suspects->patterns[i].part)) {
            return true;
        }
    }
    return false;
}

bool suspects_have(const struct suspects *suspects, const char *real) {
    for (size_t i = 0; i < suspects->count; i++) {
        if (wildcard_match(suspects->patterns[i].wildcard, real)) {
            return true;
        }
    }
    return false;
}

bool suspects_lie_in_system_tree(const struct policy *policy, struct arena *arena, const char *real) {
    struct path_rule *rules = NULL;
    size_t count = policy_path_rules(policy, arena, ACCESS_READ, &rules);
    for (const struct path_rule *rule = rules; rule < rules + count; rule++) {
        bool binds = rule->action != ACTION_ALLOW && rule->pattern.shape == SHAPE_ANCHORED;
        for (size_t i = 0; binds && i < rule->pattern.count; i++) {
            if (may_match_in(&rule->pattern.forms[i], real)) {
                return true;
            }
        }
    }
    return guards_lie_below(policy_guards(policy), real, ACCESS_READ);
}
