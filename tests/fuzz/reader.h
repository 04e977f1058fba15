/* Takes any bytes through a reader and, if they are a valid config, through the merge and a look-up. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "policy/base/text.h"
#include "policy/config/settings.h"
#include "policy/rules/compose.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void use_config(struct scope *scope, struct arena *arena) {
    const struct places places = {
        .home = "/h", .home_as_set = "/link", .project = "/h/p/q", .work_tree = "/h/p"};
    struct settings settings = settings_default();
    settings_add(&settings, arena, scope);
    settings_add_tools(&(struct tool_settings){0}, arena, scope);
    settings_add_effects(&(struct effects_list){0}, arena, scope);

    const struct permission written = scope_rules(scope, arena, scope_member(scope, "permission"));
    const struct permission twice[] = {merge_split_directions(arena, &written), written};
    const struct permission merged = merge_scopes(arena, twice, COUNT(twice));
    struct ruleset rules = compose_rules(arena, &places, &merged, twice, COUNT(twice));
    ruleset_finish(&rules, arena);
    /* Every form matches its own text, so the index must find that rule or a later one. */
    for (const struct group *group = rules.groups; rules.count && group < rules.groups + rules.count;
         group++) {
        const struct query query = {.name = group->name, .surface = group->surfaces, .running = true};
        for (const struct rule *rule = group->rules; rule < group->rules + group->count; rule++) {
            const char *const value[] = {rule->pattern.forms[rule->pattern.count - 1].text, NULL};
            const struct rule *last = ruleset_last(&rules, &query, value);
            if (!last || last->position < rule->position) {
                abort();
            }
        }
    }
}

static void fuzz_reader(int (*parse)(struct document *, struct arena *, struct error *), const uint8_t *data,
                        size_t size) {
    struct arena arena = {0};
    struct scope scope = {.source = {ORIGIN_USER, "file", "/h/p/q"}, .document.file = "file"};
    struct error error = {""};
    /* An allocation of its own, so that a read past its end is seen. */
    char *bytes = must_realloc(NULL, size + 1);
    *(char *)mempcpy(bytes, data, size) = '\0';
    if (document_decode(&scope.document, &arena, bytes, size, &error) == 0 &&
        parse(&scope.document, &arena, &error) == 0 &&
        validate_config(&scope.document, true, &arena, &(struct warnings){0}, &error) == 0) {
        use_config(&scope, &arena);
    } else if (!starts_with(error.text, "file:")) {
        abort();
    }
    cJSON_Delete(scope.document.root);
    free(bytes);
    arena_free(&arena);
}
