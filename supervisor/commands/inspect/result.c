#include "supervisor/commands/inspect/result.h"

#include <string.h>

#include "policy/base/json.h"
#include "policy/base/table.h"
#include "policy/config/loaded.h"
#include "policy/decide/explain.h"
#include "policy/shell/script.h"
#include "supervisor/commands/inspect/output.h"

static cJSON *describe(const struct decision *decision) {
    const char *const fields[][2] = {
        {"action", action_name(decision->action)},
        {"surface", decision->surface},
        {"pattern", decision->pattern},
        {"origin", origin_name(decision->origin)},
        {"reason", decision->reason},
    };
    cJSON *object = cJSON_CreateObject();
    for (size_t i = 0; i < COUNT(fields); i++) {
        if (fields[i][1]) {
            json_add_text(object, fields[i][0], fields[i][1]);
        } else {
            cJSON_AddNullToObject(object, fields[i][0]);
        }
    }
    return object;
}

static const char *const *external_paths(struct arena *arena, const struct ruling *ruling) {
    struct table seen = {0};
    const char **paths = NULL;
    size_t count = 0;
    for (size_t i = 0; i < ruling->all_count; i++) {
        const struct decision *decision = &ruling->all[i];
        if (surface_kind(decision->surface) == KIND_EXTERNAL && table_add(&seen, arena, decision->value)) {
            ARENA_PUSH(arena, paths, count, decision->value);
        }
    }
    ARENA_PUSH(arena, paths, count, NULL);
    return paths;
}

void result_add_json(struct text *out, struct arena *arena, const struct check_result *result) {
    cJSON *object = describe(&result->ruling.deciding);
    const struct shell_script *script = result->script;
    if (script) {
        cJSON_AddBoolToObject(object, "parsed", script->parsed);
        cJSON *commands = cJSON_AddArrayToObject(object, "commands");
        for (size_t i = 0; i < script->command_count; i++) {
            cJSON *command = cJSON_CreateObject();
            json_add_text(command, "text", script->commands[i].text);
            json_add_text(command, "program", script->commands[i].program);
            cJSON_AddItemToArray(commands, command);
        }
        json_add_list(object, "external", external_paths(arena, &result->ruling));
    }
    output_json(out, object);
}

void result_add_error(struct text *out, const char *cause) {
    cJSON *object = describe(&(struct decision){.action = ACTION_DENY, .reason = cause});
    json_add_text(object, "error", cause);
    output_json(out, object);
}

static void add_decision(struct text *out, const struct decision *decision) {
    const char *what = decision->access == ACCESS_EXEC ? "run" : access_name(decision->access);
    output_line(out, "%-5s  %s %s", action_name(decision->action), what ? what : decision->surface,
                decision->value);
    struct text rule = {0};
    for (const struct decision *step = decision; step; step = step->overrode) {
        text_clear(&rule);
        explain_rule(&rule, step);
        output_line(out, "       %s%s", step == decision ? "" : "  overridden: ", text_string(&rule));
    }
    text_free(&rule);
}

void result_add_words(struct text *out, const struct judge *judge, const struct check_result *result) {
    const struct ruling *ruling = &result->ruling;
    for (size_t i = 0; i < ruling->all_count; i++) {
        add_decision(out, &ruling->all[i]);
    }
    if (ruling->all_count == 0) {
        output_line(out, "No rule applies, and nothing lies outside the project.");
    }
    text_add(out, "\n");
    if (judge->policy->layer_count > 1) {
        output_line(out,
                    "The project's policy is not trusted, so it only tightens; see permwrap policy trust.");
    }
    output_line(out, "Result: %s", action_name(ruling->deciding.action));
    if (ruling->deciding.action != ACTION_ALLOW) {
        struct text remedy = {0};
        if (ruling->deciding.action == ACTION_ASK) {
            explain_approvals(&remedy, judge, ruling);
        } else {
            explain_remedy(&remedy, judge, &ruling->deciding);
        }
        output_line(out, "%s", text_string(&remedy));
        text_free(&remedy);
    }
}
