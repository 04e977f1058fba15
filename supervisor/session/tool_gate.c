#include "supervisor/session/tool_gate.h"

#include <ctype.h>
#include <string.h>

#include "policy/base/json.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/config/temp_files.h"
#include "policy/decide/files/file.h"
#include "policy/decide/tool_path.h"
#include "policy/knowledge/agents.h"
#include "supervisor/masks/masks.h"
#include "supervisor/masks/opened_files.h"
#include "supervisor/masks/output.h"
#include "supervisor/masks/tool_data.h"
#include "supervisor/session/variables.h"

enum { ESCAPE_LENGTH = sizeof "\\u0000" - 1 };

/*
 * The input's path, or NULL. The policy resolves a relative path from our working directory, so one that the
 * agent would resolve from another is made absolute.
 */
static const char *given_path(const struct judge *judge, const struct tool_call *call) {
    const char *path = json_text(call->input, "path");
    if (!path || !path[strspn(path, " \t\r\n")]) {
        return NULL;
    }
    bool as_it_is = strchr("/~", path[0]) || strcmp(call->cwd, policy_places(judge->policy)->cwd) == 0;
    return as_it_is ? path : arena_printf(judge->arena, "%s/%s", call->cwd, path);
}

/*
 * What a call reaches without the policy seeing it in the input, or NULL: the folder that a search without a
 * path starts in, or the file found by an agent that follows a symlink before the ".." after it.
 */
static const char *unseen_path(const struct judge *judge, const struct tool_call *call) {
    const char *path = given_path(judge, call);
    if (!path) {
        return judge->lookups->resolve(judge->arena, call->cwd);
    }
    if (!strstr(path, "/..")) {
        return NULL;
    }
    path = path[0] == '/' ? path : arena_printf(judge->arena, "%s/%s", call->cwd, path);
    const char *walked = judge->lookups->resolve(judge->arena, path);
    return strcmp(walked, judge->lookups->resolve(judge->arena, path_join(judge->arena, "/", path))) ? walked
                                                                                                     : NULL;
}

const char *const *tool_gate_paths(const struct judge *judge, const struct tool_call *call) {
    const char **paths = arena_alloc(judge->arena, (MAX_READINGS + 2) * sizeof *paths);
    struct file_facts readings[MAX_READINGS];
    size_t count = tool_path_readings(judge, given_path(judge, call), readings);
    for (size_t i = 0; i < count; i++) {
        paths[i] = readings[i].real;
    }
    paths[count] = unseen_path(judge, call);
    return paths;
}

/* The tool makes its file unseen, and the project's commands must still find it theirs if it is in /tmp. */
static void expect_temp_files(const struct judge *judge, const struct tool_call *call) {
    for (const char *const *path = tool_gate_paths(judge, call); judge->baseline && *path; path++) {
        const char *top = file_temp_entry(judge->arena, judge->baseline, *path);
        struct file_facts facts = {.route = ROUTE_TOOL, .real = *path};
        file_facts_look(judge, &facts);
        if (top && (facts.holds & FACT_MADE_BY_RUN) &&
            (same_text(top, *path) || !judge->lookups->exists(top))) {
            temp_files_expect(judge->arena, policy_places(judge->policy), top);
        }
    }
}

void tool_gate_judge(const struct judge *judge, const struct tool_call *call, struct ruling *ruling) {
    cJSON *input = cJSON_Duplicate(call->input, true);
    const char *path = given_path(judge, call);
    if (path) {
        cJSON_ReplaceItemInObjectCaseSensitive(input, "path", cJSON_CreateString(path));
    }
    struct ruling found = RULING_EMPTY;
    found.keep_all = ruling->keep_all = true;
    struct judge for_agent = *judge;
    for_agent.agent_paths = call->own_paths;
    judge_tool(&for_agent, call->tool, input, &found);
    const unsigned access = POLICY_TOOLS[tool_kind_of(call->tool)].access;
    const char *unseen = access ? unseen_path(judge, call) : NULL;
    if (unseen) {
        struct file_facts facts = {.route = ROUTE_TOOL, .real = unseen};
        file_facts_look(&for_agent, &facts);
        facts.git = git_facts_of(judge, unseen, access & ACCESS_WRITE ? GIT_EFFECT_UNKNOWN : GIT_EFFECT_NONE);
        decide_file(&for_agent, &facts, access, &found);
    }
    opened_files_note(judge->policy, judge->arena, &found);
    /* The values point into `input`, so the ruling gets copies. */
    for (size_t i = 0; i < found.all_count; i++) {
        found.all[i].value = arena_strdup(judge->arena, found.all[i].value);
        ruling_add(ruling, judge->arena, &found.all[i]);
    }
    if ((access & ACCESS_WRITE) && found.deciding.action != ACTION_DENY) {
        expect_temp_files(judge, call);
    }
    cJSON_Delete(input);
}

void tool_gate_refuse_masks(const struct judge *judge, const char *tool, const cJSON *input,
                            struct ruling *ruling) {
    if (call_would_write_mask(tool, input)) {
        masks_refuse_call(judge->arena, ruling);
    }
}

const char *tool_gate_summary(struct arena *arena, const char *name, const cJSON *input) {
    static const char *const telling[] = {"command", "path", "name", "tool"};
    for (size_t i = 0; i < COUNT(telling); i++) {
        const char *value = json_text(input, telling[i]);
        if (value) {
            return arena_printf(arena, "tool %s: %s", name, value);
        }
    }
    char *listed = cJSON_PrintUnformatted(input);
    const char *summary = arena_printf(arena, "tool %s: %.500s", name, listed ? listed : "");
    cJSON_free(listed);
    return summary;
}

const char *tool_gate_wrap(struct arena *arena, const struct places *places, const cJSON *variables,
                           const char *command) {
    struct text text = {0};
    for (const cJSON *variable = variables->child; variable; variable = variable->next) {
        text_addf(&text, "%s=", variable->string);
        text_add_quoted(&text, variable->valuestring);
        text_add(&text, " ");
    }
    text_add(&text, MASK_VARIABLE "=1 ");
    text_add_argv(&text, (const char *[]){session_shell_path(arena, places), "-c", "--", command, NULL});
    const char *wrapped = arena_strdup(arena, text_string(&text));
    text_free(&text);
    return wrapped;
}

static bool is_surrogate(const char *escape, const char *second_digits) {
    return starts_with(escape, "\\u") && tolower((unsigned char)escape[2]) == 'd' && escape[3] &&
           strchr(second_digits, escape[3]) && strnlen(escape, ESCAPE_LENGTH) == ESCAPE_LENGTH;
}

/* cJSON would end a string at a NUL, and so hide the rest of it, and would fail on half a pair. */
cJSON *tool_gate_parse(char *text) {
    for (char *at = text; (at = strchr(at, '\\')) && at[1]; at += 2) {
        if (at[1] != 'u') {
            continue;
        }
        if (is_surrogate(at, "89abAB") && is_surrogate(at + ESCAPE_LENGTH, "cdefCDEF")) {
            at += ESCAPE_LENGTH;
        } else if (starts_with(at, "\\u0000") || is_surrogate(at, "89abcdefABCDEF")) {
            memset(at + 2, 'f', 3);
            at[ESCAPE_LENGTH - 1] = 'd';
        }
    }
    return cJSON_ParseWithOpts(text, NULL, true);
}
