/* Claude Code's `permissions`: lists of Tool(specifier), in which deny beats ask and ask beats allow. */
#include <string.h>

#include "policy/advice/import.h"
#include "policy/base/json.h"
#include "policy/base/text.h"
#include "policy/config/validate.h"

static const char NO_EQUIVALENT[] = "no equivalent";

static const struct tool {
    const char *names;
    const char *surfaces;
    const char *direction; /* for a tool whose specifier is a path */
} TOOLS[] = {
    {"Bash", "bash", NULL},
    {"Skill", "skill", NULL},
    {"Read", "read grep find ls", "read"},
    {"Grep", "grep", "read"},
    {"Glob", "find", "read"},
    {"LS", "ls", "read"},
    {"Edit MultiEdit NotebookEdit", "edit write", "write"},
    {"Write", "write", "write"},
};

struct claude_rule {
    struct import *import;
    const struct tool *tool;
    const char *action;
    bool allows;
};

static void add_path_pattern(const struct claude_rule *rule, const char *pattern) {
    struct import *import = rule->import;
    bool outside = pattern[0] == '/' || pattern[0] == '~' || starts_with(pattern, "../");
    if (!rule->allows) {
        /* `path` binds every tool and every process. A name may be a folder's. */
        const char *surface = arena_printf(import->arena, "path_%s", rule->tool->direction);
        import_rule(import, surface, pattern, rule->action);
        if (!ends_with(pattern, "*")) {
            import_rule(import, surface, arena_printf(import->arena, "%s/*", pattern), rule->action);
        }
        return;
    }
    import_rules(import, rule->tool->surfaces, pattern, rule->action);
    if (outside) {
        import_rule(import, arena_printf(import->arena, "external_directory_%s", rule->tool->direction),
                    pattern, rule->action);
    }
}

/* Writes runs of stars as one. With `shallow`, two stars for any folders in between stand for none. */
static const char *plain_stars(struct arena *arena, const char *glob, bool shallow) {
    char *pattern = arena_alloc(arena, strlen(glob) + 1);
    for (char *end = pattern; *glob; glob++) {
        if (shallow && starts_with(glob, "/**/")) {
            glob += 2;
        } else if (glob[0] != '*' || glob[1] != '*') {
            *end++ = *glob;
        }
    }
    return pattern;
}

/* The specifier is a gitignore pattern; // starts at the root, and / at the project. */
static const char *add_path(const struct claude_rule *rule, const char *glob) {
    struct arena *arena = rule->import->arena;
    if (strpbrk(glob, "[{\\") || glob[0] == '!') {
        return NO_EQUIVALENT;
    }
    const char *slash = strchr(glob, '/');
    if (!rule->allows && (!slash || !slash[1]) && glob[0] != '*' && glob[0] != '~') {
        glob = arena_printf(arena, "**/%s", glob);
    }
    glob += starts_with(glob, "./") ? 2 : (size_t)(glob[0] == '/');
    glob = !glob[0] || ends_with(glob, "/") ? arena_printf(arena, "%s**", glob) : glob;
    add_path_pattern(rule, plain_stars(arena, glob, false));
    add_path_pattern(rule, plain_stars(arena, glob, true));
    bool widened = rule->allows && strchr(glob, '*') && !strstr(glob, "**") && strchr(glob, '/');
    return widened ? "imported, but here * also matches in subfolders" : NULL;
}

static const char *add_mcp(const struct claude_rule *rule, const char *name) {
    const char *server = name + strlen("mcp__");
    const char *end = strstr(server, "__");
    const char *target =
        end ? arena_printf(rule->import->arena, "%.*s:%s", (int)(end - server), server, end + 2) : server;
    import_rule(rule->import, "mcp", target, rule->action);
    return NULL;
}

/* Returns what there is to say about the rule, or NULL if it means the same here. */
static const char *add_rule(struct claude_rule *rule, const char *text) {
    struct import *import = rule->import;
    size_t length = strcspn(text, "(");
    const char *name = arena_strndup(import->arena, text, length);
    if (validate_pattern(text) || (text[length] && !ends_with(text, ")"))) {
        return "not imported: it is not a valid rule";
    }
    size_t inner = text[length] ? strlen(text) - length - 2 : 0;
    const char *specifier = inner ? arena_strndup(import->arena, text + length + 1, inner) : "*";
    if (starts_with(name, "mcp__") && name[strlen("mcp__")] && !inner) {
        return add_mcp(rule, name);
    }
    if (strcmp(name, "WebFetch") == 0 && starts_with(specifier, "domain:")) {
        import_rule(import, "network", arena_printf(import->arena, "%s:*", strchr(specifier, ':') + 1),
                    rule->action);
        return "imported as a network rule, which binds commands and not a fetch tool";
    }
    for (rule->tool = TOOLS; rule->tool < TOOLS + COUNT(TOOLS); rule->tool++) {
        if (!word_in(name, rule->tool->names)) {
            continue;
        }
        if (rule->tool->direction && inner) {
            return add_path(rule, specifier);
        }
        if (ends_with(specifier, ":*")) {
            specifier = arena_printf(import->arena, "%.*s *", (int)inner - 2, specifier);
        }
        import_rules(import, rule->tool->surfaces, specifier, rule->action);
        return NULL;
    }
    return NO_EQUIVALENT;
}

static const cJSON *setting(const struct document *document, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(cJSON_GetObjectItemCaseSensitive(document->root, "permissions"),
                                            key);
}

static void add_list(struct import *import, const struct document *document, const char *action) {
    const cJSON *list = setting(document, action);
    if (list && !cJSON_IsArray(list)) {
        import_note(import, document, list, action, "not imported: it is not a list");
        return;
    }
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next) {
        struct claude_rule rule = {
            .import = import, .action = action, .allows = strcmp(action, "allow") == 0};
        const char *text = cJSON_IsString(item) ? item->valuestring : "";
        const char *note = add_rule(&rule, text);
        if (note) {
            import_note(import, document, item, arena_printf(import->arena, "%s %s", action, text), note);
        }
    }
}

static void add_mode(struct import *import, const struct document *document) {
    const cJSON *item = setting(document, "defaultMode");
    const char *mode = cJSON_GetStringValue(item);
    if (same_text(mode, "acceptEdits")) {
        import_rules(import, "edit write", "*", "allow");
    } else if (same_text(mode, "dontAsk")) {
        import_rules(import, "* external_directory network", "*", "deny");
    } else if (same_text(mode, "bypassPermissions")) {
        import_rule(import, "*", "*", "allow");
    } else if (item && !same_text(mode, "default")) {
        import_note(import, document, item, item->string, NO_EQUIVALENT);
    }
}

static void add_settings(struct import *import, const struct document *document) {
    const cJSON *permissions = cJSON_GetObjectItemCaseSensitive(document->root, "permissions");
    for (const cJSON *item = permissions ? permissions->child : NULL; item && item->string;
         item = item->next) {
        if (strcmp(item->string, "additionalDirectories") == 0) {
            for (const char **folder = json_list(import->arena, permissions, item->string); *folder;
                 folder++) {
                import_rule(import, "external_directory",
                            arena_printf(import->arena, "%s%s*", *folder, ends_with(*folder, "/") ? "" : "/"),
                            "allow");
            }
        } else if (!word_in(item->string, "allow ask deny defaultMode")) {
            import_note(import, document, item, item->string, NO_EQUIVALENT);
        }
    }
    const cJSON *sandbox = cJSON_GetObjectItemCaseSensitive(document->root, "sandbox");
    if (sandbox) {
        import_note(import, document, sandbox, "sandbox", "not imported: write these rules by hand");
    }
}

void import_claude(struct import *import, const struct document *documents, size_t count) {
    static const char *const actions[] = {"allow", "ask", "deny"};
    import_rule(import, "*", "*", "ask");
    import_rules(import, "read grep find ls", "*", "allow");
    /* Only the strongest file's mode counts. */
    size_t strongest = count - 1;
    while (strongest > 0 && !setting(&documents[strongest], "defaultMode")) {
        strongest--;
    }
    add_mode(import, &documents[strongest]);
    for (size_t i = 0; i < count; i++) {
        add_settings(import, &documents[i]);
    }
    /* Here the last match decides, so the strictest go last, whichever file they are in. */
    for (size_t action = 0; action < COUNT(actions); action++) {
        for (size_t i = 0; i < count; i++) {
            add_list(import, &documents[i], actions[action]);
        }
    }
}
