/* An agent's tool calls: the gates on the path that a call names, and the tool's own surface. */
#include <string.h>

#include "policy/base/json.h"
#include "policy/base/text.h"
#include "policy/config/loaded.h"
#include "policy/decide/files/file.h"
#include "policy/decide/files/rules.h"
#include "policy/decide/judge/command.h"
#include "policy/decide/mcp.h"
#include "policy/decide/tool_fields.h"
#include "policy/decide/tool_path.h"

static const struct shell_tool *shell_tool(const struct layer *layer, const char *name) {
    static const struct shell_tool bash = {"bash", "command", NULL};
    for (size_t i = layer->tools.shell_tool_count; i > 0 && strcmp(name, bash.name) != 0; i--) {
        if (strcmp(layer->tools.shell_tools[i - 1].name, name) == 0) {
            return &layer->tools.shell_tools[i - 1];
        }
    }
    return strcmp(name, bash.name) == 0 ? &bash : NULL;
}

static const struct shell_script *judge_shell_tool(const struct judge *judge, const struct shell_tool *tool,
                                                   const cJSON *input, struct ruling *ruling) {
    const char *text = json_text(input, tool->command_argument);
    const char *workdir = tool->workdir_argument ? json_text(input, tool->workdir_argument) : NULL;
    return judge_shell_in(judge, text ? text : "", judge->policy->places->cwd,
                          workdir && workdir[0] ? workdir : NULL, ruling);
}

static struct decision decide_own_surface(const struct judge *judge, const char *tool, const cJSON *input,
                                          const struct file_facts *file) {
    unsigned surface = surface_bit(tool, 0);
    struct subject subject = {.surface = tool, .value = "*"};
    struct decision decision;
    struct subject direct;
    if (surface == SURFACE_MCP) {
        subject = mcp_subject(judge, input);
    } else if (surface == SURFACE_SKILL) {
        const char *name = json_text(input, "name");
        subject.value = name ? name : "*";
    } else if (file && surface & SURFACES_FILE_TOOLS) {
        subject = file_subject(judge->arena, file, tool);
    } else if (mcp_direct_subject(judge, tool, &direct)) {
        /* Rules may name the tool itself or its server. If both do, the stricter holds. */
        subject.reach = REACH_RULES;
        direct.reach = surface_decide(judge, &subject, &decision) ? REACH_RULES : REACH_DEFAULT;
        struct decision by_server;
        surface_decide(judge, &direct, &by_server);
        return !decision.origin || by_server.action < decision.action ? by_server : decision;
    }
    surface_decide(judge, &subject, &decision);
    return decision;
}

static void judge_call(const struct judge *judge, const char *tool, const cJSON *input,
                       struct file_facts *file, struct ruling *ruling) {
    const struct decision own = decide_own_surface(judge, tool, input, file);
    /* On a tie, an allow is credited to the tool's rule and a refusal to the path's. */
    if (own.action == ACTION_ALLOW) {
        ruling_add(ruling, judge->arena, &own);
    }
    if (file) {
        unsigned surface = surface_bit(tool, 0);
        bool reads = surface & SURFACES_READING_TOOLS;
        if (reads && file_is_external(judge->policy->places, file) &&
            tool_path_is_infrastructure(judge, file->real)) {
            file->holds |= FACT_AGENT_INFRASTRUCTURE;
        }
        file->git = git_facts_of(judge, file->real, reads ? GIT_EFFECT_NONE : GIT_EFFECT_UNKNOWN);
        decide_file(judge, file, (reads ? 0 : ACCESS_WRITE) | (surface == SURFACE_WRITE ? 0 : ACCESS_READ),
                    ruling);
    }
    if (own.action != ACTION_ALLOW) {
        ruling_add(ruling, judge->arena, &own);
    }
}

static void judge_plain_tool(const struct judge *judge, const char *tool, const cJSON *input,
                             struct ruling *ruling) {
    const cJSON *arguments =
        strcmp(tool, "mcp") == 0 ? cJSON_GetObjectItemCaseSensitive(input, "arguments") : input;
    struct file_facts files[MAX_READINGS];
    size_t count = tool_path_readings(judge, json_text(arguments, "path"), files);
    for (size_t i = 0; i == 0 || i < count; i++) {
        judge_call(judge, tool, input, count ? &files[i] : NULL, ruling);
    }
    tool_fields_judge(judge, tool, arguments, ruling);
}

const struct shell_script *judge_tool(const struct judge *judge, const char *tool, const cJSON *input,
                                      struct ruling *ruling) {
    const struct policy *policy = judge->policy;
    const struct shell_tool *shell = shell_tool(&policy->layers[0], tool);
    const struct shell_script *script = NULL;
    if (shell) {
        script = judge_shell_tool(judge, shell, input, ruling);
    } else {
        judge_plain_tool(judge, tool, input, ruling);
    }
    /* What an untrusted project says about the tool can only add to that. */
    const struct shell_tool *claimed = policy->layer_count > 1 ? shell_tool(&policy->layers[1], tool) : NULL;
    if (claimed && !(shell && shell->command_argument == claimed->command_argument)) {
        judge_shell_tool(judge, claimed, input, ruling);
    }
    return script;
}

/* Whether the rules leave some value of a surface undenied. Without any, `otherwise` is the answer. */
static bool leaves_open(const struct ruleset *rules, const char *surface, bool otherwise) {
    const struct query query = {.name = surface, .surface = surface_bit(surface, 0)};
    bool open = otherwise;
    for (size_t i = 0; i < rules->count; i++) {
        const struct group *group = &rules->groups[i];
        for (size_t j = 0; group_applies(group, &query) && j < group->count; j++) {
            const struct rule *rule = &group->rules[j];
            /* An extension's tool is only ever judged on the value "*". */
            bool matches_all =
                query.surface ? strcmp(rule->entry->pattern, "*") == 0 : rule_matches(rule, &query, "*");
            if (matches_all) {
                open = rule->entry->action != ACTION_DENY;
            } else if (query.surface) {
                open |= rule->entry->action != ACTION_DENY;
            }
        }
    }
    return open;
}

bool judge_tool_hidden(const struct judge *judge, const char *tool) {
    const struct policy *policy = judge->policy;
    struct subject direct;
    if (mcp_direct_subject(judge, tool, &direct)) {
        return decide_own_surface(judge, tool, NULL, NULL).action == ACTION_DENY;
    }
    const char *surface = shell_tool(&policy->layers[0], tool) ? "bash" : tool;
    for (size_t i = 0; i < policy->layer_count; i++) {
        const struct layer *layer = &policy->layers[i];
        if (!leaves_open(&layer->rules, surface, layer->fallback.action != ACTION_DENY)) {
            return true;
        }
    }
    return !leaves_open(&policy->appended, surface, true);
}
