#include "supervisor/confine/arrange.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "policy/base/file.h"
#include "policy/base/json.h"
#include "policy/base/table.h"
#include "policy/base/text.h"
#include "policy/knowledge/profiles/rights.h"
#include "supervisor/agents/claude.h"
#include "supervisor/agents/plan.h"
#include "supervisor/agents/status.h"
#include "supervisor/launch/scratch.h"

enum { FILE_LIMIT = 4 << 20 };

static const char OPENCODE_SETTINGS[] = "OPENCODE_CONFIG_CONTENT";
/* Pi knows these only as its first argument. */
static const char PI_SUBCOMMANDS[] = "install remove uninstall update list config auth mcp";

struct arrangement {
    struct confinement *confinement;
    struct arena *arena;
    struct error *error;
    struct plan plan;
    const char **argv;
    size_t argument_count;
    const char **variables;
    size_t variable_count;
};

static void add_argument(struct arrangement *launch, const char *word) {
    ARENA_PUSH(launch->arena, launch->argv, launch->argument_count, word);
}

static void add_arguments(struct arrangement *launch, const char *const *words) {
    for (; words && *words; words++) {
        add_argument(launch, *words);
    }
}

static void add_variable(struct arrangement *launch, const char *name, const char *value) {
    ARENA_PUSH(launch->arena, launch->variables, launch->variable_count,
               arena_printf(launch->arena, "%s=%s", name, value));
}

static bool holds_text(struct arena *arena, const char *path, const char *text) {
    char *present = NULL;
    return file_read(arena, path, FILE_LIMIT, &present, NULL) == 0 && same_text(present, text);
}

/* Puts a text where the agent can read it and no run can change it. Returns the path, or NULL. */
static const char *publish(const struct arrangement *launch, const char *name, const char *text) {
    const char *path = arena_printf(launch->arena, "%s/%016" PRIx64 "/%s",
                                    launch->confinement->places->link_dir, table_hash(text), name);
    int result =
        holds_text(launch->arena, path, text) ? 0 : file_replace(path, text, strlen(text), S_IRUSR | S_IWUSR);
    if (result < 0) {
        error_describe(launch->error, "cannot write %s: %s", path, strerror(-result));
    }
    return result < 0 ? NULL : path;
}

static const char *print_and_delete(struct arena *arena, cJSON *json) {
    char *printed = cJSON_PrintUnformatted(json);
    const char *text = arena_strdup(arena, printed ? printed : "");
    cJSON_free(printed);
    cJSON_Delete(json);
    return text;
}

static const char *publish_plugin(const struct arrangement *launch) {
    const char *text = NULL;
    return plan_plugin_text(launch->arena, &launch->plan, &text, launch->error) < 0
               ? NULL
               : publish(launch, "permwrap.ts", text);
}

static bool is_plugin_stale(const struct arrangement *launch) {
    const char *text = NULL;
    return plan_plugin_text(launch->arena, &launch->plan, &text, launch->error) == 0 &&
           !holds_text(launch->arena, launch->plan.plugin, text);
}

static bool lend_hooks(struct arrangement *launch) {
    launch->confinement->lends_hooks = true;
    return true;
}

/* Whether a command could ever bring up both Claude's own dialog and a prompt of permwrap's. */
static bool may_ask_twice(const struct confinement *confinement) {
    bool may = confinement->options->ask == ASK_AUTO;
    for (const char *const *word = confinement->argv; may && *word; word++) {
        may = !word_in(*word, "--dangerously-skip-permissions --permission-mode=bypassPermissions") &&
              !(same_text(*word, "--permission-mode") && same_text(word[1], "bypassPermissions"));
    }
    return may;
}

/* It gets what `setup` would put into its settings. */
static bool hook_claude(struct arrangement *launch) {
    for (const char *const *word = launch->confinement->argv; *word; word++) {
        if (starts_with(*word, "--settings")) { /* only the last would count */
            return lend_hooks(launch);
        }
    }
    /* Each command's run judges it, so the hook could only spare that dialog, and it costs 8 ms a call. */
    if (!may_ask_twice(launch->confinement)) {
        plan_skip_command_hook(launch->arena, &launch->plan);
    }
    struct settings_file settings = {.arena = launch->arena, .path = "", .text = "{}"};
    for (size_t i = 0; i < launch->plan.wanted_count; i++) {
        plan_change(&launch->plan, &settings, &launch->plan.wanted[i], launch->plan.wanted[i].value);
    }
    const char *file = publish(launch, "settings.json", settings.text);
    add_argument(launch, arena_printf(launch->arena, "--settings=%s", file ? file : ""));
    return file != NULL;
}

static bool hook_opencode(struct arrangement *launch) {
    const char *file = publish_plugin(launch);
    const char *given = getenv(OPENCODE_SETTINGS);
    cJSON *settings = given && given[0] ? cJSON_Parse(given) : cJSON_CreateObject();
    /* Settings with comments stay as they are. The agent is confined without the plugin too. */
    if (file && cJSON_IsObject(settings)) {
        cJSON *plugins = cJSON_GetObjectItemCaseSensitive(settings, "plugin");
        cJSON_AddItemToArray(plugins ? plugins : cJSON_AddArrayToObject(settings, "plugin"),
                             cJSON_CreateString(file));
        add_variable(launch, OPENCODE_SETTINGS, print_and_delete(launch->arena, settings));
    } else {
        cJSON_Delete(settings);
    }
    return file != NULL;
}

static bool hook_pi(struct arrangement *launch) {
    const char *first = launch->confinement->argv[1];
    if (first && word_in(first, PI_SUBCOMMANDS)) {
        return true;
    }
    const char *file = publish_plugin(launch);
    add_argument(launch, "--extension");
    add_argument(launch, file);
    return file != NULL;
}

static bool hook_codex(struct arrangement *launch) {
    add_arguments(launch, launch->confinement->installation.profile->hook_arguments);
    return true;
}

static bool (*const ADD_HOOK[AGENT_COUNT])(struct arrangement *launch) = {
    [AGENT_CLAUDE] = hook_claude,     [AGENT_CODEX] = hook_codex, [AGENT_GEMINI] = lend_hooks,
    [AGENT_OPENCODE] = hook_opencode, [AGENT_PI] = hook_pi,
};

int arrange_launch(struct confinement *confinement, struct arena *arena, struct error *error) {
    const struct profile *profile = confinement->installation.profile;
    struct arrangement launch = {confinement, arena, error,
                                 .plan = plan_for(arena, confinement->places, confinement->agent)};
    const char *temp = rights_temp_folder(arena, confinement->places);
    if (scratch_make_folder(temp, error) < 0) {
        return -EIO;
    }
    if (confinement->agent->id == AGENT_CLAUDE) {
        setenv(CLAUDE_TEMP_VARIABLE, temp,
               0); /* the hook and the commands' runs look for its files there too */
    }
    add_argument(&launch, confinement->argv[0]);
    if (confinement->agent->id == AGENT_CLAUDE) {
        add_argument(&launch, claude_login_argument(arena, confinement->places));
    }
    add_arguments(&launch, profile->arguments);
    const char *words = profile->variables;
    for (const char *word; (word = next_word(arena, &words));) {
        ARENA_PUSH(arena, launch.variables, launch.variable_count, word);
    }
    /* With two hooks, the user would be asked twice. */
    bool has_own = agent_has_own_hook(confinement->places, confinement->agent);
    if (has_own && launch.plan.plugin && is_plugin_stale(&launch)) {
        report("warning: %s is from another permwrap; run `permwrap setup %s`", launch.plan.plugin,
               confinement->agent->name);
    }
    if (!has_own && !ADD_HOOK[confinement->agent->id](&launch)) {
        return -EIO;
    }
    add_arguments(&launch, confinement->argv + 1);
    add_argument(&launch, NULL);
    ARENA_PUSH(arena, launch.variables, launch.variable_count, NULL);
    confinement->argv = launch.argv;
    confinement->variables = launch.variables;
    return 0;
}
