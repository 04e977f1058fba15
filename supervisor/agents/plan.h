/* What an agent's files must hold for it to be wrapped. `setup` makes it so, and `doctor` checks it. */
#pragma once

#include "policy/base/places.h"
#include "policy/knowledge/agents.h"
#include "supervisor/agents/edit.h"

/* How the copy of a plugin begins. */
#define PLUGIN_MARK "// Installed by `permwrap setup"

/* A member of the agent's settings. */
struct wanted {
    const char *keys[3];
    const char *name;  /* the keys, with dots */
    const char *value; /* JSON text */
    bool in_list;      /* the member is an array, and the value one of its elements */
};

struct plan {
    const struct agent *agent;
    const char *folder; /* the agent's own */
    const char *settings;
    struct wanted wanted[3];
    size_t wanted_count;
    /* A plugin that is copied from `plugin_source` to `plugin`; or NULL. */
    const char *plugin;
    const char *plugin_source;
    const char *program;
};

struct plan plan_for(struct arena *arena, const struct places *places, const struct agent *agent);
/* Has the hook before a call leave out the shell tool, as the one after it does. */
void plan_skip_command_hook(struct arena *arena, struct plan *plan);
/* The text that the plugin must have. */
int plan_plugin_text(struct arena *arena, const struct plan *plan, const char **ret_text,
                     struct error *error);
/* Whether the agent has a copy of the plugin that leads to this permwrap, but is from another release. */
bool plan_plugin_is_outdated(struct arena *arena, const struct plan *plan);
int plan_write_plugin(struct arena *arena, const struct plan *plan, struct error *error);

/* What the settings hold in a wanted member's place, or NULL. In a list, that is a hook of permwrap's. */
const char *plan_current(const struct plan *plan, const struct settings_file *file,
                         const struct wanted *wanted);
/* Puts `value` there, or for NULL takes out what is there. False if the settings have another shape. */
bool plan_change(const struct plan *plan, struct settings_file *file, const struct wanted *wanted,
                 const char *value);
/* Whether `current` means the same as the wanted value. */
bool plan_is_met(const struct wanted *wanted, const char *current);
