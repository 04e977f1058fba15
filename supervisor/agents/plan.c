#include "supervisor/agents/plan.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "supervisor/agents/claude.h"
#include "supervisor/session/variables.h"

enum { HOOK_SECONDS = 3600, PLUGIN_LIMIT = 1 << 20 };

static const char *as_json(struct arena *arena, const char *string) {
    cJSON *item = cJSON_CreateString(string);
    char *printed = cJSON_PrintUnformatted(item);
    const char *json = arena_strdup(arena, printed);
    cJSON_free(printed);
    cJSON_Delete(item);
    return json;
}

static void want(struct arena *arena, struct plan *plan, const char *outer, const char *key,
                 const char *value) {
    plan->wanted[plan->wanted_count++] = (struct wanted){
        .keys = {outer ? outer : key, outer ? key : NULL},
        .name = outer ? arena_printf(arena, "%s.%s", outer, key) : key,
        .value = value,
        .in_list = value[0] == '{',
    };
}

/* A hook that is missing or crashes would let the tool run, so the shell turns that into a refusal. */
static void want_hook(struct arena *arena, struct plan *plan, const char *event, const char *matcher) {
    struct text command = {0};
    text_add_quoted(&command, plan->program);
    text_addf(&command, " hook %s --timeout %d || exit 2", plan->agent->name, HOOK_SECONDS);
    const char *group = arena_printf(
        arena, "{\"matcher\": %s, \"hooks\": [{\"type\": \"command\", \"command\": %s, \"timeout\": %d}]}",
        as_json(arena, matcher), as_json(arena, text_string(&command)),
        HOOK_SECONDS * (plan->agent->hook_timeout_in_ms ? 1000 : 1));
    text_free(&command);
    want(arena, plan, "hooks", event, group);
}

static const char *folder_of(struct arena *arena, const struct places *places, enum agent_id id) {
    return id == AGENT_PI         ? places->agent_dir
           : id == AGENT_OPENCODE ? path_join(arena, places->config_home, "opencode")
           : id == AGENT_CLAUDE   ? claude_folder(arena, places)
           : id == AGENT_CODEX
               ? agent_folder(arena, "CODEX_HOME", places->home, ".codex")
               : path_join(arena, agent_folder(arena, "GEMINI_CLI_HOME", places->home, "."), ".gemini");
}

struct plan plan_for(struct arena *arena, const struct places *places, const struct agent *agent) {
    struct plan plan = {
        .agent = agent, .folder = folder_of(arena, places, agent->id), .program = places->program};
    const char *settings = agent->id == AGENT_CODEX ? "hooks.json" : "settings.json";
    const char *shell = as_json(arena, session_shell_path(arena, places));
    if (agent->id == AGENT_PI) {
        plan.plugin = path_join(arena, plan.folder, "extensions/permwrap.ts");
        want(arena, &plan, NULL, "shellPath", shell);
    } else if (agent->id == AGENT_OPENCODE) {
        bool commented = access(path_join(arena, plan.folder, "opencode.jsonc"), F_OK) == 0;
        settings = commented ? "opencode.jsonc" : "opencode.json";
        plan.plugin = path_join(arena, plan.folder, "plugins/permwrap.ts");
        want(arena, &plan, NULL, "shell", shell);
    } else {
        want_hook(arena, &plan, agent->hook_event, ".*");
        want_hook(arena, &plan, agent->result_event, agent->result_matcher);
    }
    if (agent->id == AGENT_CLAUDE) {
        want(arena, &plan, "env", CLAUDE_SHELL_VARIABLE,
             as_json(arena, path_join(arena, places->lib_dir, CLAUDE_SHELL)));
    }
    plan.settings = path_join(arena, plan.folder, settings);
    plan.plugin_source = arena_printf(arena, "%s/%s/permwrap.ts", places->lib_dir, agent->name);
    return plan;
}

void plan_skip_command_hook(struct arena *arena, struct plan *plan) {
    const size_t count = plan->wanted_count;
    plan->wanted_count = 0; /* that hook is the first */
    want_hook(arena, plan, plan->agent->hook_event, plan->agent->result_matcher);
    plan->wanted_count = count;
}

/* A copy, and not a link: when permwrap is gone, the plugin must still be there to block tool calls. */
int plan_plugin_text(struct arena *arena, const struct plan *plan, const char **ret_text,
                     struct error *error) {
    static const char blank[] = "\"@PERMWRAP@\"";
    char *source = NULL;
    const char *at = NULL;
    if (file_read(arena, plan->plugin_source, PLUGIN_LIMIT, &source, NULL) < 0 ||
        !(at = strstr(source, blank))) {
        return error_set(error, -ENOENT, "%s is missing or damaged; install permwrap again",
                         plan->plugin_source);
    }
    *ret_text = arena_printf(arena, "%.*s%s%s", (int)(at - source), source, as_json(arena, plan->program),
                             at + strlen(blank));
    return 0;
}

bool plan_plugin_is_outdated(struct arena *arena, const struct plan *plan) {
    char *copy = NULL;
    const char *wanted = NULL;
    return plan->plugin && file_read(arena, plan->plugin, PLUGIN_LIMIT, &copy, NULL) == 0 &&
           starts_with(copy, PLUGIN_MARK) && strstr(copy, as_json(arena, plan->program)) &&
           plan_plugin_text(arena, plan, &wanted, &(struct error){""}) == 0 && !same_text(copy, wanted);
}

int plan_write_plugin(struct arena *arena, const struct plan *plan, struct error *error) {
    const char *text = NULL;
    int result = plan_plugin_text(arena, plan, &text, error);
    if (result == 0 && (result = file_replace(plan->plugin, text, strlen(text), 0644)) < 0) {
        return error_set(error, -EIO, "cannot write %s: %s", plan->plugin, strerror(-result));
    }
    return result;
}

/*
 * A hook group counts as ours only while our hook is its only one. If the user has added others, it is left
 * alone.
 */
static bool is_our_hook(const char *element, const void *context) {
    const struct agent *agent = context;
    cJSON *group = cJSON_Parse(element);
    const cJSON *hooks = cJSON_GetObjectItemCaseSensitive(group, "hooks");
    const char *command = cJSON_GetArraySize(hooks) == 1 ? json_text(hooks->child, "command") : NULL;
    const char *program = command ? strstr(command, "permwrap") : NULL;
    const char *verb = program ? strstr(program, " hook ") : NULL;
    bool ours = verb && starts_with(verb + strlen(" hook "), agent->name);
    cJSON_Delete(group);
    return ours;
}

const char *plan_current(const struct plan *plan, const struct settings_file *file,
                         const struct wanted *wanted) {
    return wanted->in_list ? edit_find(file, wanted->keys, is_our_hook, plan->agent)
                           : edit_get(file, wanted->keys);
}

bool plan_change(const struct plan *plan, struct settings_file *file, const struct wanted *wanted,
                 const char *value) {
    if (wanted->in_list) {
        return edit_put(file, wanted->keys, is_our_hook, plan->agent, value);
    }
    if (!value) {
        edit_remove(file, wanted->keys);
    }
    return !value || edit_set(file, wanted->keys, value);
}

bool plan_is_met(const struct wanted *wanted, const char *current) {
    cJSON *one = cJSON_Parse(wanted->value);
    cJSON *other = cJSON_Parse(current);
    bool same = cJSON_Compare(one, other, true);
    cJSON_Delete(one);
    cJSON_Delete(other);
    return same;
}
