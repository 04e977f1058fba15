#include "supervisor/masks/tool_data.h"

#include <string.h>

#include "policy/base/path.h"
#include "policy/knowledge/agents.h"
#include "policy/knowledge/guards/user_files.h"
#include "policy/knowledge/tool_fields.h"
#include "policy/rules/ruling.h"
#include "supervisor/masks/masks.h"
#include "supervisor/masks/protected_files.h"

enum { SHORTEST_PICTURE = 1024 };

/* A mask would break a picture or a PDF, where only chance can spell a secret. */
static bool is_encoded(const cJSON *item, size_t length) {
    return item->string && length >= SHORTEST_PICTURE && word_in(item->string, "base64 data blob") &&
           !strpbrk(item->valuestring, " \n\":_-.");
}

static bool mask_item(struct masks *masks, cJSON *item) {
    bool changed = false;
    for (cJSON *child = item->child; child; child = child->next) {
        changed |= mask_item(masks, child);
    }
    size_t length = cJSON_IsString(item) ? strlen(item->valuestring) : 0;
    struct text masked = {0};
    if (length && !is_encoded(item, length) &&
        masks_apply(masks, &(struct mask_context){0}, (struct piece){item->valuestring, length}, &masked)) {
        cJSON_free(item->valuestring);
        item->valuestring = masked.data;
        changed = true;
    }
    return changed;
}

static bool is_agents_login(const struct places *places, const char *file) {
    struct arena arena = {0};
    const char *real = path_resolve(&arena, path_join(&arena, places->cwd, file));
    const char *const *login = user_files_logins(&arena, places, NULL);
    while (*login && !path_below(real, path_resolve(&arena, *login))) {
        login++;
    }
    bool is_login = *login != NULL;
    arena_free(&arena);
    return is_login;
}

static void withhold(cJSON *item) {
    for (cJSON *child = item->child; child; child = child->next) {
        withhold(child);
    }
    cJSON_SetValuestring(item, MODEL_MASK " This file holds an agent's login, so permwrap has left it out.");
}

bool mask_result(const struct policy *policy, cJSON *result, const char *file) {
    if (file && is_agents_login(policy_places(policy), file)) {
        withhold(result);
        return true;
    }
    struct masks *masks = masks_load(policy, NULL);
    if (file && file_is_protected(policy, &masks->scratch, file)) {
        masks_learn_file(masks, file, protected_file_text(&masks->scratch, file));
    }
    bool changed = mask_item(masks, result);
    masks_free(masks);
    return changed;
}

static bool is_mask(const cJSON *item) {
    return cJSON_IsString(item) && strstr(item->valuestring, MODEL_MASK_WORD);
}

static bool is_path_to_write(const cJSON *item) {
    return item->string && field_kind_of(item->string) == FIELD_PATH;
}

static bool has_any(const cJSON *container, bool (*is_wanted)(const cJSON *item)) {
    for (const cJSON *item = container->child; item; item = item->next) {
        if (is_wanted(item) || has_any(item, is_wanted)) {
            return true;
        }
    }
    return false;
}

bool call_would_write_mask(const char *tool, const cJSON *input) {
    if (!has_any(input, is_mask)) {
        return false;
    }
    enum tool_kind kind = tool_kind_of(tool);
    if (kind == TOOL_OTHER) {
        return !tool_name_says_reading(tool) && has_any(input, is_path_to_write);
    }
    return kind == TOOL_BASH || POLICY_TOOLS[kind].access & ACCESS_WRITE;
}
