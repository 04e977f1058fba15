/* `permwrap setup AGENT`: makes an agent's files match its plan, and keeps a record for --undo. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "supervisor/agents/plan.h"
#include "supervisor/agents/status.h"
#include "supervisor/commands/commands.h"
#include "supervisor/context/locate.h"

static const char USAGE[] =
    "Usage: permwrap setup [--undo] pi|opencode|claude|codex|gemini\n"
    "\n"
    "Changes the agent's user settings so that its commands run under permwrap and its file tools obey the\n"
    "same policy. It prints each change, keeps everything else, and is safe to repeat.\n"
    "\n"
    "  --undo  take those changes back\n";

enum { FILE_LIMIT = 1 << 20 };

static const char *const ROOT[] = {NULL};

struct setup {
    struct arena *arena;
    struct plan plan;
    struct settings_file settings;
    /* {"version": 1, "created": true, NAME: {"depth": N, "previous": VALUE}}: what the settings were like. */
    struct settings_file record;
    struct text said;
};

static void say(struct setup *setup, const char *file, const char *what, const char *name,
                const char *value) {
    text_add_visible(&setup->said, arena_printf(setup->arena, "%s: %s%s%s%s", file, what, name ? name : "",
                                                value ? " = " : "", value ? value : ""));
    text_add(&setup->said, "\n");
}

static const char *recorded(const struct setup *setup, const struct wanted *wanted, const char *key) {
    return edit_get(&setup->record, (const char *[]){wanted->name, key, NULL});
}

static bool is_ours(const char *current) {
    return current && strstr(current, "permwrap");
}

static int apply_wanted(struct setup *setup, const struct wanted *wanted, struct error *error) {
    const char *current = plan_current(&setup->plan, &setup->settings, wanted);
    if (plan_is_met(wanted, current)) {
        return 0;
    }
    /* If the current value was written by a permwrap that has since moved, --undo must not restore it. */
    if (!is_ours(current)) {
        size_t depth = edit_depth(&setup->settings, wanted->keys);
        const char *previous = current ? arena_printf(setup->arena, ", \"previous\": %s", current) : "";
        edit_set(&setup->record, (const char *[]){wanted->name, NULL},
                 arena_printf(setup->arena, "{\"depth\": %zu%s}", depth, previous));
    }
    if (!plan_change(&setup->plan, &setup->settings, wanted, wanted->value)) {
        return error_set(error, -EINVAL, "%s: cannot add %s, since something of another type is in its place",
                         setup->settings.path, wanted->name);
    }
    say(setup, setup->settings.path, wanted->in_list ? "added to " : "set ", wanted->name, wanted->value);
    if (current) {
        say(setup, setup->settings.path, "that replaces ", wanted->name, current);
    }
    return 0;
}

/* `*ret_text` is NULL if there is no such file. Somebody else's file of that name is an error. */
static int read_plugin(struct setup *setup, char **ret_text, struct error *error) {
    int result = file_read(setup->arena, setup->plan.plugin, FILE_LIMIT, ret_text, NULL);
    if (result == -ENOENT || (result == 0 && starts_with(*ret_text, PLUGIN_MARK))) {
        return 0;
    }
    return error_set(error, -EEXIST, "%s is not permwrap's, or cannot be read; move it away",
                     setup->plan.plugin);
}

static int apply_plugin(struct setup *setup, struct error *error) {
    char *current = NULL;
    const char *text = NULL;
    if (read_plugin(setup, &current, error) < 0 ||
        plan_plugin_text(setup->arena, &setup->plan, &text, error) < 0) {
        return -EIO;
    }
    if (same_text(current, text)) {
        return 0;
    }
    if (plan_write_plugin(setup->arena, &setup->plan, error) < 0) {
        return -EIO;
    }
    say(setup, setup->plan.plugin, current ? "updated" : "created", NULL, NULL);
    return 0;
}

static int apply(struct setup *setup, struct error *error) {
    const char *before = setup->settings.text;
    edit_set(&setup->record, (const char *[]){"version", NULL}, "1");
    if (!setup->settings.exists) {
        edit_set(&setup->record, (const char *[]){"created", NULL}, "true");
    }
    for (size_t i = 0; i < setup->plan.wanted_count; i++) {
        if (apply_wanted(setup, &setup->plan.wanted[i], error) < 0) {
            return -EINVAL;
        }
    }
    if (setup->plan.plugin && apply_plugin(setup, error) < 0) {
        return -EIO;
    }
    if (setup->settings.text == before) {
        return 0;
    }
    return edit_write(&setup->record, error) < 0 ? -EIO : edit_write(&setup->settings, error);
}

/* A value that the user has changed since is the user's, and stays. */
static void undo_wanted(struct setup *setup, const struct wanted *wanted) {
    if (!is_ours(plan_current(&setup->plan, &setup->settings, wanted))) {
        return;
    }
    const char *previous = recorded(setup, wanted, "previous");
    plan_change(&setup->plan, &setup->settings, wanted, previous);
    say(setup, setup->settings.path, previous ? "restored " : "removed permwrap from ", wanted->name,
        previous);
    const char *depth = recorded(setup, wanted, "depth");
    const char *keys[] = {wanted->keys[0], wanted->keys[1], NULL};
    for (int level = 2; level > (depth ? depth[0] - '0' : 0) && level > 0; keys[--level] = NULL) {
        if (keys[level - 1] && edit_is_empty(&setup->settings, keys)) {
            edit_remove(&setup->settings, keys);
        }
    }
}

static int remove_file(struct setup *setup, const char *path, struct error *error) {
    if (unlink(path) < 0) {
        return error_set(error, -EIO, "cannot remove %s: %m", path);
    }
    say(setup, path, "removed", NULL, NULL);
    return 0;
}

static int undo(struct setup *setup, struct error *error) {
    const char *before = setup->settings.text;
    for (size_t i = setup->plan.wanted_count; i > 0; i--) {
        undo_wanted(setup, &setup->plan.wanted[i - 1]);
    }
    char *plugin = NULL;
    int result = setup->plan.plugin ? read_plugin(setup, &plugin, error) : 0;
    if (result == 0 && setup->settings.text != before) {
        bool created = edit_get(&setup->record, (const char *[]){"created", NULL});
        result = created && edit_is_empty(&setup->settings, ROOT)
                     ? remove_file(setup, setup->settings.path, error)
                     : edit_write(&setup->settings, error);
    }
    if (result == 0 && plugin) {
        result = remove_file(setup, setup->plan.plugin, error);
    }
    if (result == 0) {
        unlink(setup->record.path);
    }
    return result;
}

static void print_next_steps(const struct places *places, const struct agent *agent) {
    struct text detail = {0};
    struct text visible = {0};
    agent_status(places, agent, &detail);
    text_add_visible(&visible, text_string(&detail));
    printf("%s is %s.\n", agent->title, text_string(&visible));
    if (agent->id == AGENT_PI) {
        puts("Start Pi again, or type /reload. Prompts appear in Pi.");
    } else {
        printf(
            "Start it as `permwrap %s` to get prompts in its terminal, or keep `permwrap watch` running in\n"
            "another one.\n",
            agent->name);
    }
    text_free(&visible);
    text_free(&detail);
}

static int set_up(struct arena *arena, const struct places *places, const struct agent *agent, bool undoing,
                  struct error *error) {
    struct setup setup = {.arena = arena, .plan = plan_for(arena, places, agent)};
    const char *record = arena_printf(arena, "%s/setup/%s.json", places->state_dir, agent->name);
    if (edit_read(&setup.settings, arena, setup.plan.settings, error) < 0 ||
        edit_read(&setup.record, arena, record, error) < 0) {
        return -EINVAL;
    }
    const char *version = edit_get(&setup.record, (const char *[]){"version", NULL});
    if (version && strcmp(version, "1") != 0) {
        return error_set(error, -EINVAL, "%s was written by a later permwrap; use that one", record);
    }
    int result = undoing ? undo(&setup, error) : apply(&setup, error);
    if (result == 0) {
        fputs(setup.said.length ? text_string(&setup.said) : "Nothing to change.\n", stdout);
    }
    if (result == 0 && !undoing) {
        print_next_steps(places, agent);
    }
    text_free(&setup.said);
    return result;
}

int command_setup(int argc, char **argv) {
    struct options options = {0};
    struct arena arena = {0};
    struct places places;
    struct error error;
    bool undoing = false;
    const struct own_option own[] = {{"undo", .flag = &undoing}, {0}};
    int result = options_parse(&options, own, OPERANDS_ANYWHERE, argc, argv, &error);
    const struct agent *agent = result > 0 && result + 1 == argc ? agent_named(argv[result]) : NULL;
    if (result >= 0 && options.help) {
        fputs(USAGE, stdout);
    } else if (result >= 0 && !agent) {
        result = error_set(&error, -EINVAL, "setup takes one of pi, opencode, claude, codex and gemini");
    } else if (result >= 0 && (result = locate_places(&places, &arena, &options, &error)) == 0) {
        result = set_up(&arena, &places, agent, undoing, &error);
    }
    arena_free(&arena);
    return exit_status(result, &error);
}
