/* Session start, reload and shutdown. */
#include "supervisor/session/events/events.h"

static void clear_state(struct event *event) {
    arena_free(&event->state->arena);
    *event->state = (struct agent_state){0};
    event->services->forget_approvals(event);
}

/* Every event reads the policy anew, so this only tells the user early what is wrong with it. */
static int check_policy(struct event *event, struct error *error) {
    int result = event_load(event, error);
    if (result == 0) {
        json_add_list(event->reply, "warnings", policy_warnings(event->judge.policy));
    }
    return result;
}

int on_session_start(struct event *event, struct error *error) {
    clear_state(event);
    event->state->has_ui = json_flag(event->request, "ui");
    event->state->is_subagent = json_flag(event->request, "subagent");
    cJSON_AddItemToObject(event->reply, "env", event->services->variables(event));
    return check_policy(event, error);
}

int on_reload(struct event *event, struct error *error) {
    event->state->skills = NULL;
    event->state->skill_count = 0;
    return check_policy(event, error);
}

int on_session_shutdown(struct event *event, struct error *error) {
    (void)error;
    clear_state(event);
    return 0;
}
