/* Before each turn: finds the active agent, and hides the tools and skills that it may never use. */
#include <string.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "supervisor/session/events/events.h"
#include "supervisor/session/events/system_prompt.h"

/* The name in <active_agent name="...">, as subagent extensions write it; or NULL. */
static const char *find_agent(struct arena *arena, const char *instructions) {
    static const char tag[] = "<active_agent name=";
    const char *at = instructions ? strstr(instructions, tag) : NULL;
    const char *quote = at ? at + strlen(tag) : "";
    const char *end = *quote == '"' || *quote == '\'' ? strchr(quote + 1, *quote) : NULL;
    return end && end > quote + 1 ? arena_strndup(arena, quote + 1, (size_t)(end - quote - 1)) : NULL;
}

static void note_agent(struct event *event) {
    struct agent_state *state = event->state;
    arena_reset(&state->arena);
    const char *named = json_text(event->request, "agent");
    state->name = named ? arena_strdup(&state->arena, named)
                        : find_agent(&state->arena, json_text(event->request, "instructions"));
    state->skills = NULL;
    state->skill_count = 0;
    const cJSON *skills = cJSON_GetObjectItemCaseSensitive(event->request, "skills");
    for (const cJSON *item = skills ? skills->child : NULL; item; item = item->next) {
        const char *name = json_text(item, "name");
        const char *file = json_text(item, "file");
        if (name && file && file[0] == '/') {
            /* A skill that is one file shares its folder with others. */
            const char *own = ends_with(file, "/SKILL.md") ? path_parent(event->arena, file) : file;
            struct skill skill = {arena_strdup(&state->arena, name),
                                  event->services->lookups->resolve(&state->arena, own)};
            ARENA_PUSH(&state->arena, state->skills, state->skill_count, skill);
        }
    }
}

static const char *const *hidden_tools(const struct event *event) {
    const char **tools = json_list(event->arena, event->request, "tools");
    const char **kept = tools;
    for (const char **tool = tools; *tool; tool++) {
        if (judge_tool_hidden(&event->judge, *tool)) {
            *kept++ = *tool;
        }
    }
    *kept = NULL;
    return tools;
}

static const char *const *hidden_skills(const struct event *event) {
    const struct agent_state *state = event->state;
    const char **names = arena_alloc(event->arena, (state->skill_count + 1) * sizeof *names);
    for (size_t i = 0, count = 0; i < state->skill_count; i++) {
        struct ruling ruling = RULING_EMPTY;
        event_judge_skill(event, state->skills[i].name, &ruling);
        if (ruling.deciding.action == ACTION_DENY) {
            names[count++] = state->skills[i].name;
        }
    }
    return names;
}

int on_before_agent_start(struct event *event, struct error *error) {
    note_agent(event);
    cJSON_AddItemToObject(event->reply, "env", event->services->variables(event));
    int result = event_load(event, error);
    if (result < 0) {
        return result;
    }
    const char *const *tools = hidden_tools(event);
    const char *const *skills = hidden_skills(event);
    json_add_list(event->reply, "hideTools", tools);
    json_add_list(event->reply, "hideSkills", skills);
    const char *prompt = json_text(event->request, "systemPrompt");
    if (prompt) {
        struct text trimmed = {0};
        system_prompt_trim(&trimmed, prompt, tools, skills);
        json_add_text(event->reply, "systemPrompt", text_string(&trimmed));
        text_free(&trimmed);
    }
    return 0;
}
