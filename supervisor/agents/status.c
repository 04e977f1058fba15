#include "supervisor/agents/status.h"

#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/decide/judge/judge.h"
#include "supervisor/agents/gemini.h"
#include "supervisor/agents/plan.h"
#include "supervisor/context/locate.h"

enum { FILE_LIMIT = 4 << 20 };

/* Settings that switch our hook off, in the user's file or the project's. */
static const struct {
    enum agent_id agent;
    const char *keys[3];
    const char *value; /* found anywhere in the member's text */
} SWITCHES[] = {
    {AGENT_CLAUDE, {"disableAllHooks"}, "true"},
    {AGENT_GEMINI, {"hooksConfig", "enabled"}, "false"},
    {AGENT_GEMINI, {"hooksConfig", "disabled"}, "permwrap"},
};

static const char *find_switch(struct arena *arena, const struct plan *plan, const struct places *places) {
    const char *local = arena_printf(arena, "%s/.%s", places->project, plan->agent->name);
    const char *paths[] = {plan->settings, path_join(arena, local, "settings.json"),
                           path_join(arena, local, "settings.local.json")};
    for (size_t i = 0; i < COUNT(paths) * COUNT(SWITCHES); i++) {
        struct settings_file file;
        size_t which = i % COUNT(SWITCHES);
        if (SWITCHES[which].agent != plan->agent->id ||
            edit_read(&file, arena, paths[i / COUNT(SWITCHES)], &(struct error){""}) < 0) {
            continue;
        }
        const char *value = edit_get(&file, SWITCHES[which].keys);
        if (value && strstr(value, SWITCHES[which].value)) {
            return arena_printf(arena, "%s in %s switches the hook off", SWITCHES[which].keys[0], file.path);
        }
    }
    return NULL;
}

static bool has_setting(const char *toml, const char *key, const char *value) {
    for (const char *line = toml; line; line = strchr(line, '\n')) {
        line += strspn(line, " \t\r\n");
        const char *rest = starts_with(line, key) ? line + strlen(key) : NULL;
        if (rest && starts_with(rest + strspn(rest, " \t=\"'"), value)) {
            return true;
        }
    }
    return false;
}

/* Codex records trust in a table that is named after the hook's place in its list. Returns that table. */
static const char *find_trust(struct arena *arena, const struct plan *plan, const struct settings_file *file,
                              const char *toml, size_t which) {
    static const char *const events[] = {"pre_tool_use", "post_tool_use"};
    cJSON *groups = cJSON_Parse(edit_get(file, plan->wanted[which].keys));
    cJSON *ours = cJSON_Parse(plan->wanted[which].value);
    int index = 0;
    for (const cJSON *group = groups ? groups->child : NULL; group && !cJSON_Compare(group, ours, true);
         group = group->next) {
        index++;
    }
    cJSON_Delete(ours);
    cJSON_Delete(groups);
    const char *table = strstr(toml, arena_printf(arena, "%s:%s:%d:0", file->path, events[which], index));
    return table ? arena_strndup(arena, table, strcspn(table, "[")) : NULL;
}

static const char *find_codex_problem(struct arena *arena, const struct plan *plan,
                                      const struct settings_file *file, const char **ret_note) {
    const char *path = path_join(arena, plan->folder, "config.toml");
    char *toml = NULL;
    const char *trust =
        file_read(arena, path, FILE_LIMIT, &toml, NULL) == 0 ? find_trust(arena, plan, file, toml, 0) : NULL;
    if (!trust || !strstr(trust, "trusted_hash")) {
        return "Codex skips the hook until you trust it under /hooks. Then start "
               "Codex with `--sandbox danger-full-access`, since permwrap cannot run inside Codex's own "
               "sandbox";
    }
    if (has_setting(trust, "enabled", "false") || has_setting(toml, "hooks", "false") ||
        has_setting(toml, "codex_hooks", "false")) {
        return arena_printf(arena, "%s switches the hook off", path);
    }
    trust = find_trust(arena, plan, file, toml, 1);
    if (!trust || !strstr(trust, "trusted_hash") || has_setting(trust, "enabled", "false")) {
        *ret_note = ", but MCP servers' results are not masked until you trust the PostToolUse hook too";
    }
    return NULL;
}

/* How an agent's files compare with its plan. */
struct comparison {
    const char *unmet; /* a part without which the agent is not wrapped, or NULL */
    bool is_touched;   /* they name a permwrap */
    bool is_outdated;  /* they hold what an earlier release set up: no hook for results, or its plugin */
};

static struct comparison compare(struct arena *arena, const struct plan *plan,
                                 const struct settings_file *file) {
    struct comparison found = {.is_outdated = plan_plugin_is_outdated(arena, plan)};
    for (const struct wanted *wanted = plan->wanted; wanted < plan->wanted + plan->wanted_count; wanted++) {
        const char *current = plan_current(plan, file, wanted);
        found.is_touched |= current && strstr(current, "permwrap");
        if (!current && wanted->in_list && same_text(wanted->keys[1], plan->agent->result_event)) {
            found.is_outdated = true;
        } else if (!plan_is_met(wanted, current)) {
            found.unmet =
                arena_printf(arena, "%s in %s does not lead to this permwrap", wanted->name, file->path);
        }
    }
    char *copy = NULL;
    const char *wanted = NULL;
    if (plan->plugin) {
        found.is_touched |= file_read(arena, plan->plugin, FILE_LIMIT, &copy, NULL) == 0;
        plan_plugin_text(arena, plan, &wanted, &(struct error){""});
        if (!found.is_outdated && !(copy && same_text(copy, wanted))) {
            found.unmet = arena_printf(arena, "%s is missing or stale", plan->plugin);
        }
    }
    return found;
}

static enum wrapping examine(struct arena *arena, const struct places *places, const struct agent *agent,
                             struct text *detail) {
    struct plan plan = plan_for(arena, places, agent);
    if (access(plan.folder, F_OK) < 0 && !path_find_program(arena, places->cwd, agent->name)) {
        text_add(detail, "not found");
        return WRAPPING_ABSENT;
    }
    struct settings_file file;
    struct error error;
    if (edit_read(&file, arena, plan.settings, &error) < 0) {
        text_addf(detail, "not wrapped: %s", error.text);
        return WRAPPING_BROKEN;
    }
    const struct comparison found = compare(arena, &plan, &file);
    if (found.unmet) {
        text_addf(detail, "not wrapped%s%s; run `permwrap setup %s`", found.is_touched ? ": " : "",
                  found.is_touched ? found.unmet : "", agent->name);
        return found.is_touched ? WRAPPING_BROKEN : WRAPPING_NOT_SET_UP;
    }
    const char *note = "";
    const char *problem = agent->id == AGENT_CODEX ? find_codex_problem(arena, &plan, &file, &note)
                                                   : find_switch(arena, &plan, places);
    if (!problem && agent->id == AGENT_GEMINI && !gemini_trusts(arena, plan.folder, places->cwd)) {
        text_add(detail, "wrapped only in the folders that it trusts, and so not wrapped in this one");
        return WRAPPING_NOT_HERE;
    }
    if (!problem && found.is_outdated) {
        text_addf(
            detail,
            "wrapped, but set up by another release, so secrets in its tools' results may not be masked; "
            "run `permwrap setup %s`",
            agent->name);
        return WRAPPING_BROKEN;
    }
    text_addf(detail, "%swrapped%s%s", problem ? "not " : "", problem ? ": " : "", problem ? problem : note);
    return problem ? WRAPPING_BROKEN : WRAPPING_WHOLE;
}

enum wrapping agent_status(const struct places *places, const struct agent *agent, struct text *detail) {
    struct arena arena = {0};
    enum wrapping wrapping = examine(&arena, places, agent, detail);
    arena_free(&arena);
    return wrapping;
}

static bool has_all_hooks(struct arena *arena, const struct plan *plan) {
    struct settings_file file;
    bool has_all = edit_read(&file, arena, plan->settings, &(struct error){""}) == 0;
    for (size_t i = 0; has_all && i < plan->wanted_count; i++) {
        has_all = !plan->wanted[i].in_list || plan_current(plan, &file, &plan->wanted[i]);
    }
    const char *note = NULL;
    return has_all &&
           !(plan->agent->id == AGENT_CODEX && (find_codex_problem(arena, plan, &file, &note) || note));
}

bool agent_has_own_hook(const struct places *places, const struct agent *agent) {
    struct arena arena = {0};
    const struct plan plan = plan_for(&arena, places, agent);
    bool has_hook = plan.plugin ? access(plan.plugin, F_OK) == 0 : has_all_hooks(&arena, &plan);
    arena_free(&arena);
    return has_hook;
}

void agents_report_confined(const struct places *places, struct text *lines) {
    struct arena arena = {0};
    for (const struct agent *agent = AGENTS; agent < AGENTS + AGENT_COUNT; agent++) {
        bool is_found = DISK_LOOKUPS.find_program(&arena, agent->name, places->project);
        bool lacks_hook =
            agent->id == AGENT_GEMINI && access(plan_for(&arena, places, agent).settings, F_OK) < 0;
        text_addf(lines, "  permwrap %s: %s\n", agent->name,
                  !is_found    ? "not on PATH"
                  : lacks_hook ? "confined, but without its hook until Gemini has saved a settings.json"
                               : "confined");
    }
    arena_free(&arena);
}

int agents_report(const struct places *places, struct text *lines) {
    int broken = 0;
    for (size_t i = 0; i < AGENT_COUNT; i++) {
        struct text detail = {0};
        broken += agent_status(places, &AGENTS[i], &detail) == WRAPPING_BROKEN;
        text_addf(lines, "  %s: ", AGENTS[i].name);
        text_add_visible(lines, text_string(&detail));
        text_add(lines, "\n");
        text_free(&detail);
    }
    return broken;
}
