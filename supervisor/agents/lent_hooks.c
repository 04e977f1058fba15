#include "supervisor/agents/lent_hooks.h"

#include "policy/config/document.h"

struct plan lent_hooks_plan(struct arena *arena, const struct places *places, const struct agent *agent) {
    struct plan plan = plan_for(arena, places, agent);
    struct settings_file file;
    size_t count = edit_read(&file, arena, plan.settings, &(struct error){""}) < 0 ? 0 : plan.wanted_count;
    plan.wanted_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!plan_current(&plan, &file, &plan.wanted[i])) {
            plan.wanted[plan.wanted_count++] = plan.wanted[i];
        }
    }
    return plan;
}

static void remove_hook(const struct plan *plan, struct settings_file *file, const struct wanted *wanted) {
    if (!plan_is_met(wanted, plan_current(plan, file, wanted))) {
        return;
    }
    plan_change(plan, file, wanted, NULL);
    const char *const outer[] = {wanted->keys[0], NULL};
    const char *const *const levels[] = {wanted->keys, outer};
    for (size_t i = 0; i < COUNT(levels) && edit_is_empty(file, levels[i]); i++) {
        edit_remove(file, levels[i]);
    }
}

const char *lent_hooks_edit(const struct plan *plan, struct arena *arena, const char *text, bool adds) {
    struct document document = {.file = plan->settings, .text = text};
    int result = jsonc_parse(&document, arena, &(struct error){""});
    bool is_object = result == 0 && cJSON_IsObject(document.root);
    cJSON_Delete(document.root);
    struct settings_file file = {.arena = arena, .path = plan->settings, .text = text};
    for (size_t i = 0; is_object && i < plan->wanted_count; i++) {
        if (adds) {
            plan_change(plan, &file, &plan->wanted[i], plan->wanted[i].value);
        } else {
            remove_hook(plan, &file, &plan->wanted[i]);
        }
    }
    return file.text;
}
