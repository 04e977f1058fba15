/* The events of an agent's life that `permwrap serve` handles. A handler does no I/O of its own. */
#pragma once

#include "policy/base/json.h"
#include "policy/decide/judge/judge.h"

struct skill {
    const char *name;
    const char *folder; /* real */
};

/* What is known of the agent between events. A zeroed state is that before a session starts. */
struct agent_state {
    struct arena arena;
    bool has_ui;
    bool is_subagent;
    const char *name; /* the active agent, whose own policy files apply; or NULL */
    struct skill *skills;
    size_t skill_count;
};

struct event;

struct event_services {
    /* Reads the policy as it is now, for event->state->name. It lasts until the event is answered. */
    int (*load_policy)(struct event *event, const struct policy **ret_policy, struct error *error);
    /* The variables that the agent's commands need, from session_variables. */
    cJSON *(*variables)(struct event *event);
    void (*forget_approvals)(struct event *event);
    const struct lookups *lookups;
};

struct event {
    const cJSON *request;
    struct agent_state *state;
    const struct event_services *services;
    void *context; /* for the services */
    struct arena *arena;

    cJSON *reply;
    struct judge judge; /* set by event_load */
    /*
     * A handler that judges something adds to the ruling, which starts empty, and puts the action in
     * `summary`. `serve` then asks if need be, and sets `allow` in the reply.
     */
    struct ruling ruling;
    const struct decision *protected_file; /* as in struct tool_approval */
    const char *summary;
};

/* Returns 0 or -errno. A failure refuses whatever the event was about. */
typedef int event_handler(struct event *event, struct error *error);

event_handler on_session_start;
event_handler on_reload;
event_handler on_session_shutdown;
event_handler on_before_agent_start;
event_handler on_input;
event_handler on_tool_call;
event_handler on_tool_result;

/* For the handlers. */
int event_load(struct event *event, struct error *error);
void event_judge_skill(const struct event *event, const char *name, struct ruling *ruling);
