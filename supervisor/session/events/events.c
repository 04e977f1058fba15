#include "supervisor/session/events/events.h"

int event_load(struct event *event, struct error *error) {
    event->judge = (struct judge){.lookups = event->services->lookups, .arena = event->arena};
    int result = event->services->load_policy(event, &event->judge.policy, error);
    event->judge.baseline = result < 0 ? NULL : judge_baseline(event->judge.policy, event->arena);
    return result;
}

void event_judge_skill(const struct event *event, const char *name, struct ruling *ruling) {
    cJSON *input = cJSON_CreateObject();
    cJSON_AddStringToObject(input, "name", name);
    struct ruling found = RULING_EMPTY;
    judge_tool(&event->judge, "skill", input, &found);
    cJSON_Delete(input);
    if (found.deciding.surface) {
        found.deciding.value = arena_strdup(event->arena, name);
        ruling_add(ruling, event->arena, &found.deciding);
    }
}
