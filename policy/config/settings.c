#include "policy/config/settings.h"

#include <string.h>

#include "policy/base/json.h"
#include "policy/knowledge/model_keys.h"
#include "policy/rules/wildcard.h"

static const cJSON *member(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static const cJSON *first_in(const cJSON *object, const char *key) {
    const cJSON *inner = member(object, key);
    return inner ? inner->child : NULL;
}

void settings_add_tools(struct tool_settings *tools, struct arena *arena, const struct scope *scope) {
    const cJSON *root = scope->document.root;
    if (member(root, "yoloMode")) {
        tools->yolo = json_flag(root, "yoloMode");
    }
    if (!tools->infrastructure || member(root, "piInfrastructureReadPaths")) {
        tools->infrastructure = json_list(arena, root, "piInfrastructureReadPaths");
    }
    for (const cJSON *tool = first_in(root, "shellTools"); tool; tool = tool->next) {
        ARENA_PUSH(arena, tools->shell_tools, tools->shell_tool_count,
                   (struct shell_tool){tool->string, json_text(tool, "commandArgument"),
                                       json_text(tool, "workdirArgument")});
    }
}

static void add_effects(struct effects_list *list, struct arena *arena, const cJSON *item) {
    for (; item; item = item->next) {
        const cJSON *effects = cJSON_IsObject(item) ? member(item, "effects") : item;
        unsigned access = access_from_name(cJSON_GetStringValue(effects));
        for (const cJSON *effect = effects ? effects->child : NULL; effect; effect = effect->next) {
            access |= access_from_name(effect->valuestring);
        }
        struct effects_list inner = {0};
        add_effects(&inner, arena, first_in(item, "subcommands"));
        ARENA_PUSH(arena, list->items, list->count,
                   (struct command_effects){item->string, effects != NULL, access,
                                            json_list(arena, item, "unlessOption"), inner.items,
                                            inner.count});
    }
}

void settings_add_effects(struct effects_list *effects, struct arena *arena, const struct scope *scope) {
    add_effects(effects, arena, first_in(scope->document.root, "commandEffects"));
}

struct settings settings_default(void) {
    return (struct settings){
        .prompt_timeout_ms = 10L * 60 * 1000,
        .audit_max_bytes = 16 << 20,
        .audit_keep_files = 4,
        .undo = {.enabled = true, .max_days = 7, .max_bytes = 4L << 30, .max_copy_bytes = 128 << 20}};
}

static void take_number(long *setting, const cJSON *object, const char *key) {
    if (member(object, key)) {
        *setting = json_count(object, key);
    }
}

static void add_undo(struct undo_settings *settings, const cJSON *undo) {
    take_number(&settings->max_days, undo, "maxDays");
    take_number(&settings->max_bytes, undo, "maxBytes");
    take_number(&settings->max_copy_bytes, undo, "maxCopyBytes");
    if (member(undo, "enabled")) {
        settings->enabled = json_flag(undo, "enabled");
    }
}

void settings_add(struct settings *settings, struct arena *arena, const struct scope *scope) {
    const cJSON *sandbox = scope_member(scope, "sandbox");
    const cJSON *audit = member(sandbox, "audit");
    take_number(&settings->prompt_timeout_ms, scope->document.root, "promptTimeoutMs");
    take_number(&settings->audit_max_bytes, audit, "maxBytes");
    take_number(&settings->audit_keep_files, audit, "keepFiles");
    if (member(audit, "syslog")) {
        settings->audit_syslog = json_flag(audit, "syslog");
    }
    add_undo(&settings->undo, member(sandbox, "undo"));
    for (const cJSON *item = first_in(sandbox, "secrets"); item; item = item->next) {
        ARENA_PUSH(arena, settings->secrets, settings->secret_count,
                   (struct secret_rule){item->string, json_list(arena, item, "hosts")});
    }
    for (const cJSON *item = first_in(sandbox, "env"); item; item = item->next) {
        ARENA_PUSH(arena, settings->env, settings->env_count,
                   (struct env_rule){item->string, strcmp(item->valuestring, "allow") == 0});
    }
}

bool settings_keep_variable(const struct settings *settings, const char *name) {
    for (size_t i = settings->env_count; i-- > 0;) {
        if (wildcard_match(settings->env[i].pattern, name)) {
            return settings->env[i].keep;
        }
    }
    return !is_model_key(name);
}

void settings_add_servers(struct mcp_servers *servers, struct arena *arena, const char *file, bool trusted,
                          struct warnings *warnings) {
    struct document document;
    struct error error;
    int result = document_read(&document, arena, file, &error);
    if (result == 0) {
        result = jsonc_parse(&document, arena, &error);
    }
    if (result < 0 && result != -ENOENT) {
        warnings_add(warnings, arena, arena_printf(arena, "%s; its MCP servers are not known", error.text));
    }
    const char *key = member(document.root, "mcpServers") ? "mcpServers" : "mcp-servers";
    for (const cJSON *item = first_in(document.root, key); item && item->string; item = item->next) {
        ARENA_PUSH(arena, servers->items, servers->count,
                   (struct mcp_server){arena_strdup(arena, item->string), trusted});
    }
    cJSON_Delete(document.root);
}
