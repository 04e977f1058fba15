/* `permwrap policy lint` and `import`. */
#include <string.h>

#include "policy/advice/import.h"
#include "policy/advice/lint.h"
#include "policy/base/json.h"
#include "policy/base/path.h"
#include "policy/config/scopes.h"
#include "policy/knowledge/guards/user_files.h"
#include "supervisor/commands/inspect/actions.h"
#include "supervisor/commands/inspect/output.h"

int policy_lint_command(const struct policy_request *request) {
    const struct judge judge = {.policy = request->policy, .lookups = &DISK_LOOKUPS, .arena = request->arena};
    struct finding *findings = NULL;
    size_t count = lint_policy(&judge, &findings);
    cJSON *list = request->json ? cJSON_CreateArray() : NULL;
    for (size_t i = 0; i < count; i++) {
        if (list) {
            cJSON *item = cJSON_CreateObject();
            json_add_text(item, "kind", findings[i].kind);
            json_add_text(item, "file", findings[i].file);
            cJSON_AddNumberToObject(item, "line", findings[i].line);
            json_add_text(item, "message", findings[i].message);
            cJSON_AddItemToArray(list, item);
        } else {
            output_line(request->out, "%s:%d: %s", findings[i].file, findings[i].line, findings[i].message);
        }
    }
    bool clean = count == 0 && !policy_warnings(request->policy)[0];
    if (list) {
        output_json(request->out, list);
    } else if (clean) {
        output_line(request->out, "No problems found.");
    }
    return clean ? 0 : 1;
}

struct settings_files {
    struct document *items;
    size_t count;
};

struct agents_files {
    struct settings_files claude;
    struct settings_files opencode;
};

/* Returns 0 also if there is no such file, unless it is `required`. */
static int read_settings(const struct policy_request *request, const char *path, bool required,
                         struct agents_files *files) {
    struct document document;
    int result = document_read(&document, request->arena, path, request->error);
    if (result == -ENOENT) {
        return required ? error_set(request->error, -ENOENT, "%s: there is no such file", path) : 0;
    }
    if (result == 0) {
        result = jsonc_parse(&document, request->arena, request->error);
    }
    if (result == 0 && cJSON_GetObjectItemCaseSensitive(document.root, "permissions")) {
        ARENA_PUSH(request->arena, files->claude.items, files->claude.count, document);
        return 0;
    }
    if (result == 0 && cJSON_GetObjectItemCaseSensitive(document.root, "permission")) {
        ARENA_PUSH(request->arena, files->opencode.items, files->opencode.count, document);
        return 0;
    }
    cJSON_Delete(document.root);
    if (result == 0 && required) {
        return document_fail(&document, 0, request->error,
                             "it has neither \"permissions\" nor \"permission\"");
    }
    return result;
}

static int find_settings(const struct policy_request *request, struct agents_files *files) {
    const struct places *places = request->places;
    const char *base = scopes_base(places);
    const struct {
        const char *agent;
        const char *folder;
        const char *name;
    } usual[] = {
        {"claude", user_files_agent_folder(request->arena, places, ".claude"), "settings.json"},
        {"claude", base, ".claude/settings.json"},
        {"claude", base, ".claude/settings.local.json"},
        {"opencode", places->config_home, "opencode/opencode.json"},
        {"opencode", places->config_home, "opencode/opencode.jsonc"},
        {"opencode", base, "opencode.json"},
        {"opencode", base, "opencode.jsonc"},
    };
    const char *agent = request->operand_count == 1 ? request->operands[0] : NULL;
    bool named_files = request->operand_count > 0 && !(agent && word_in(agent, "claude opencode"));
    int result = 0;
    for (size_t i = 0; named_files && result == 0 && i < request->operand_count; i++) {
        result = read_settings(request, request->operands[i], true, files);
    }
    for (size_t i = 0; !named_files && result == 0 && i < COUNT(usual); i++) {
        if (!agent || strcmp(agent, usual[i].agent) == 0) {
            result = read_settings(request, path_join(request->arena, usual[i].folder, usual[i].name), false,
                                   files);
        }
    }
    if (result == 0 && !files->claude.count == !files->opencode.count) {
        return error_set(request->error, -EINVAL, "%s",
                         files->claude.count
                             ? "found both agents' settings; say `import claude` or `import opencode`"
                             : "found no settings with permissions; name the file to import");
    }
    return result;
}

static void delete_files(const struct settings_files *files) {
    for (size_t i = 0; i < files->count; i++) {
        cJSON_Delete(files->items[i].root);
    }
}

int policy_import_command(const struct policy_request *request) {
    struct agents_files files = {0};
    int result = find_settings(request, &files);
    if (result == 0) {
        const struct settings_files *found = files.claude.count ? &files.claude : &files.opencode;
        struct import import;
        import_start(&import, request->arena);
        if (files.claude.count) {
            import_claude(&import, found->items, found->count,
                          user_files_agent_folder(request->arena, request->places, ".claude"));
        } else {
            import_opencode(&import, found->items, found->count);
        }
        for (size_t i = 0; i < found->count; i++) {
            report("read %s", found->items[i].file);
        }
        for (size_t i = 0; i < import.note_count; i++) {
            report("%s", import.notes[i]);
        }
        char *text = cJSON_Print(import.config);
        text_addf(request->out, "%s\n", text);
        cJSON_free(text);
        cJSON_Delete(import.config);
        report("nothing was changed: review the output, then save it as %s/config.json",
               request->places->config_dir);
    }
    delete_files(&files.claude);
    delete_files(&files.opencode);
    return result;
}
