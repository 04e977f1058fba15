/* Claude Code's `permissions`: lists of Tool(specifier), in which deny beats ask and ask beats allow. */
#include <string.h>

#include "policy/advice/import.h"
#include "policy/advice/import_claude_paths.h"
#include "policy/base/json.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/config/validate.h"

/* The inputs that Tool(name:value) may be about. */
static const char PARAMETERS[] = "command description timeout run_in_background dangerouslyDisableSandbox "
                                 "file_path path notebook_path offset limit replace_all";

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
    const char *anchor; /* as in claude_path_rule */
};

static const char *add_path(const struct claude_rule *rule, const char *name, const char *glob) {
    const struct claude_path_rule path = {rule->tool->surfaces, rule->tool->direction, rule->action,
                                          rule->anchor};
    const char *note = import_claude_path(rule->import, &path, glob);
    return note || word_in(name, "Read Edit")
               ? note
               : "imported, though Claude Code heeds paths only in Read and Edit rules";
}

static const char *add_text(const struct claude_rule *rule, const char *specifier) {
    char *pattern = arena_alloc(rule->import->arena, strlen(specifier) + 1);
    for (char *end = pattern; *specifier; specifier++) {
        specifier += specifier[0] == '\\' && specifier[1] && strchr("()\\", specifier[1]);
        *end++ = *specifier;
    }
    if (ends_with(pattern, ":*")) {
        pattern[strlen(pattern) - 2] = ' ';
    }
    if (strstr(pattern, "\\*")) {
        return "not imported: a star cannot be escaped here";
    }
    import_rules(rule->import, rule->tool->surfaces, pattern, rule->action);
    const char *caveat = strcmp(rule->tool->surfaces, "bash") == 0 ? import_command_caveat(pattern) : NULL;
    return caveat || !strchr(pattern, '?') ? caveat : "imported, but here ? matches any character";
}

static const char *add_domain(const struct claude_rule *rule, const char *domain) {
    if (rule->allows && strchr(domain + (domain[0] == '*'), '*')) {
        return "not imported: here that * would match dots too, and so other people's domains";
    }
    import_rule(rule->import, "network", arena_printf(rule->import->arena, "%s:*", domain), rule->action);
    return "imported as a network rule, which binds commands and not a fetch tool";
}

static const char *add_mcp(const struct claude_rule *rule, const char *name) {
    const char *server = name + strlen("mcp__");
    const char *end = strstr(server, "__");
    if (rule->allows && memchr(server, '*', end ? (size_t)(end - server) : strlen(server))) {
        return "not imported: Claude Code skips an allow rule that names no server";
    }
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
        return add_domain(rule, strchr(specifier, ':') + 1);
    }
    const char *before_colon =
        trimmed(import->arena, arena_strndup(import->arena, specifier, strcspn(specifier, ":")));
    /* "timeout:*" is the prefix of a command. */
    if (strchr(specifier, ':') && before_colon && word_in(before_colon, PARAMETERS) &&
        !word_in(specifier, "timeout:* command:*")) {
        return "no equivalent: it is about one of the tool's parameters";
    }
    for (rule->tool = TOOLS; rule->tool < TOOLS + COUNT(TOOLS); rule->tool++) {
        if (word_in(name, rule->tool->names)) {
            return rule->tool->direction && inner ? add_path(rule, name, specifier)
                                                  : add_text(rule, specifier);
        }
    }
    return NO_EQUIVALENT;
}

static const cJSON *setting(const struct document *document, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(cJSON_GetObjectItemCaseSensitive(document->root, "permissions"),
                                            key);
}

static void add_list(struct import *import, const struct document *document, const char *action,
                     const char *user_folder) {
    const char *of_user = path_join(import->arena, user_folder, "settings.json");
    bool is_users =
        strcmp(path_resolve(import->arena, document->file), path_resolve(import->arena, of_user)) == 0;
    const cJSON *list = setting(document, action);
    if (list && !cJSON_IsArray(list)) {
        import_note(import, document, list, action, "not imported: it is not a list");
        return;
    }
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next) {
        struct claude_rule rule = {.import = import,
                                   .action = action,
                                   .allows = strcmp(action, "allow") == 0,
                                   .anchor = is_users ? user_folder : NULL};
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

void import_claude(struct import *import, const struct document *documents, size_t count,
                   const char *user_folder) {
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
            add_list(import, &documents[i], actions[action], user_folder);
        }
    }
}
