/* A tool call: the skill gate, then the path, external directory and tool gates. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "policy/base/path.h"
#include "policy/knowledge/agents.h"
#include "supervisor/session/events/events.h"
#include "supervisor/session/search_gate.h"

/* Reading a skill's files is using the skill. The innermost skill counts. */
static void judge_skill_read(struct event *event, const char *real) {
    const struct skill *owner = NULL;
    for (size_t i = 0; i < event->state->skill_count; i++) {
        const struct skill *skill = &event->state->skills[i];
        if (path_below(real, skill->folder) && (!owner || path_below(skill->folder, owner->folder))) {
            owner = skill;
        }
    }
    if (owner) {
        event_judge_skill(event, owner->name, &event->ruling);
    }
}

/* The wrapper judges a command and asks about it, so judging it here would ask twice. */
static int leave_to_wrapper(struct event *event, struct error *error) {
    const char *command = json_text(cJSON_GetObjectItemCaseSensitive(event->request, "input"), "command");
    if (!command) {
        return error_set(error, -EINVAL, "a bash call needs \"command\" in its input");
    }
    if (!json_flag(event->request, "wrapped") && !getenv(CONFINED_VARIABLE)) {
        cJSON *variables = event->services->variables(event);
        json_add_text(cJSON_AddObjectToObject(event->reply, "input"), "command",
                      tool_gate_wrap(event->arena, policy_places(event->judge.policy), variables, command));
        cJSON_Delete(variables);
    }
    return 0;
}

int on_tool_call(struct event *event, struct error *error) {
    struct tool_call call = {
        .tool = json_text(event->request, "tool"),
        .input = cJSON_GetObjectItemCaseSensitive(event->request, "input"),
    };
    if (!call.tool || !cJSON_IsObject(call.input)) {
        return error_set(error, -EINVAL, "a tool call needs \"tool\" and an \"input\" object");
    }
    event->summary = tool_gate_summary(event->arena, call.tool, call.input);
    int result = event_load(event, error);
    if (result < 0) {
        return result;
    }
    tool_gate_refuse_masks(&event->judge, call.tool, call.input, &event->ruling);
    if (tool_kind_of(call.tool) == TOOL_BASH) {
        return leave_to_wrapper(event, error);
    }
    call.cwd = policy_places(event->judge.policy)->cwd;
    event->ruling.keep_all = true;
    if (tool_kind_of(call.tool) == TOOL_READ) {
        call.own_paths = json_list(event->arena, event->request, "outputs");
        for (const char *const *real = tool_gate_paths(&event->judge, &call); *real; real++) {
            judge_skill_read(event, *real);
        }
    }
    tool_gate_judge(&event->judge, &call, &event->ruling);
    struct search_verdict search = search_gate_judge(&event->judge, &call, true);
    event->protected_file = search.protected_file;
    if (search.glob) {
        json_add_text(cJSON_AddObjectToObject(event->reply, "input"), "glob", search.glob);
    }
    return 0;
}
