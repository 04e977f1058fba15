#include "supervisor/agents/hook_call.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "supervisor/agents/claude.h"
#include "supervisor/agents/own_permissions.h"
#include "supervisor/agents/shell_patch.h"
#include "supervisor/prompt/channel.h"
#include "supervisor/session/search_gate.h"
#include "supervisor/session/variables.h"

static const cJSON *input_of(const struct hook_call *call) {
    return cJSON_GetObjectItemCaseSensitive(call->request, "tool_input");
}

/* The model may choose this, so it never stands for the project. */
static const char *cwd_of(const struct hook_call *call) {
    const char *cwd = json_text(call->request, "cwd");
    return path_join(call->judge->arena, policy_places(call->judge->policy)->cwd, cwd ? cwd : ".");
}

/* Claude keeps plans, notes and long output outside the project, and uses its file tools on them. */
static const char *const *own_paths(const struct hook_call *call, enum tool_kind kind) {
    if (call->agent->id != AGENT_CLAUDE) {
        return NULL;
    }
    struct arena *arena = call->judge->arena;
    const char *folder = claude_folder(arena, policy_places(call->judge->policy));
    const char *transcript = json_text(call->request, "transcript_path");
    const char *records = transcript ? path_resolve(arena, path_parent(arena, transcript)) : folder;
    const char **paths = arena_alloc(arena, 4 * sizeof *paths);
    paths[0] = path_join(arena, folder, "plans");
    if (strcmp(path_parent(arena, records), path_join(arena, folder, "projects")) == 0) {
        paths[1] = path_join(arena, claude_temp_folder(arena), path_basename(records));
        paths[2] = POLICY_TOOLS[kind].access & ACCESS_WRITE ? path_join(arena, records, "memory") : records;
    }
    return paths;
}

/* `mapping` is NULL for a file that a patch names. */
static void judge_subject(struct hook_call *call, enum tool_kind kind, const char *subject,
                          const struct tool_mapping *mapping) {
    const char *glob_key = mapping ? mapping->glob : NULL;
    cJSON *input = cJSON_CreateObject();
    if (mapping) {
        /* An agent may take a path from a member that its schema does not list. */
        cJSON *others = cJSON_Duplicate(input_of(call), true);
        cJSON_DeleteItemFromObjectCaseSensitive(others, mapping->subject);
        cJSON_AddItemToObject(input, "others", others);
    }
    if (subject) {
        cJSON_AddStringToObject(input, POLICY_TOOLS[kind].subject, subject);
    }
    json_add_text(input, "glob", glob_key ? json_text(input_of(call), glob_key) : NULL);
    const struct tool_call mapped = {POLICY_TOOLS[kind].name, input, cwd_of(call), own_paths(call, kind)};
    tool_gate_judge(call->judge, &mapped, &call->ruling);
    struct search_verdict search = search_gate_judge(call->judge, &mapped, call->agent->takes_exclusions);
    call->protected_file = search.protected_file;
    if (search.glob) {
        call->changed_key = glob_key;
        call->changed_value = search.glob;
    }
    cJSON_Delete(input);
}

/*
 * Judges each file that a patch names. Agents trim any Unicode space from its lines, so a header counts
 * after anything that is not visible ASCII.
 */
static void judge_patch(struct hook_call *call, const char *folder, const char *patch) {
    static const struct {
        const char *header;
        enum tool_kind kind;
    } headers[] = {{"*** Add File:", TOOL_WRITE},
                   {"*** Update File:", TOOL_EDIT},
                   {"*** Delete File:", TOOL_EDIT},
                   {"*** Move to:", TOOL_WRITE}};
    for (const char *line = patch; *line; line += strspn(line, "\n")) {
        const char *end = strchrnul(line, '\n');
        while (line < end && !isgraph((unsigned char)*line)) {
            line++;
        }
        for (size_t i = 0; i < COUNT(headers); i++) {
            if (starts_with(line, headers[i].header)) {
                const char *name = line + strlen(headers[i].header);
                name += *name == ' ';
                name = arena_strndup(call->judge->arena, name, (size_t)(end - name));
                name =
                    folder && name[0] != '/' ? arena_printf(call->judge->arena, "%s/%s", folder, name) : name;
                judge_subject(call, headers[i].kind, name, NULL);
                call->summary = arena_printf(call->judge->arena, "%.300s %s", call->summary, name);
            }
        }
        line = end;
    }
}

static void judge_patch_call(struct hook_call *call, const char *patch) {
    const char *parent = json_text(call->request, "parent_tool_use_id");
    if (!shell_patch_take_approval(call->judge->arena, policy_places(call->judge->policy), parent, patch)) {
        judge_patch(call, NULL, patch);
    }
}

/* Returns false if the command is not a patch that the agent applies itself. */
static bool judge_shell_patch(struct hook_call *call, const char *key, const char *command) {
    struct shell_patch found;
    if (!call->agent->patches_in_shell || !shell_patch_read(call->judge->arena, command, &found)) {
        return false;
    }
    call->summary = "tool apply_patch:";
    call->shell_patch = found.patch;
    call->changed_key = key;
    call->changed_value = found.command;
    judge_patch(call, found.folder, found.patch);
    return true;
}

static bool shell_is_wrapped(const struct hook_call *call) {
    if (getenv(CONFINED_VARIABLE)) {
        return true;
    }
    const char *ours =
        path_join(call->judge->arena, policy_places(call->judge->policy)->lib_dir, CLAUDE_SHELL);
    return call->agent->id == AGENT_CLAUDE
               ? same_text(getenv(CLAUDE_SHELL_VARIABLE), ours)
               : call->agent->id == AGENT_OPENCODE && json_flag(call->request, "wrapped");
}

/*
 * The hook refuses a denied command itself. It leaves asks to the run that the command becomes, or the user
 * would be asked twice.
 */
static void judge_command(struct hook_call *call, const char *key, const char *command) {
    const struct places *places = policy_places(call->judge->policy);
    struct ruling gate = RULING_EMPTY;
    const char *elsewhere = json_text(input_of(call), call->agent->workdir_member);
    judge_shell(call->judge, command,
                path_join(call->judge->arena, cwd_of(call), elsewhere ? elsewhere : "."), &gate);
    call->is_command = true;
    call->run_will_ask = gate.deciding.action == ACTION_ASK;
    if (gate.deciding.action == ACTION_DENY) {
        ruling_add(&call->ruling, call->judge->arena, &gate.deciding);
    } else if (!shell_is_wrapped(call)) {
        cJSON *variables = session_variables(places, call->options, getenv(SESSION_VARIABLE));
        call->changed_key = key;
        const char *wrapped = tool_gate_wrap(call->judge->arena, places, variables, command);
        call->changed_value = own_permissions_show_commands(call->judge->arena, wrapped, command);
        cJSON_Delete(variables);
    }
}

/*
 * For a tool that has no mapping, such as one for notes or the web. Rules that name it apply. If the policy
 * would ask only by default, the agent's own settings decide.
 */
static void judge_other(struct hook_call *call, const char *name) {
    const char *const *own = starts_with(name, "mcp_") ? NULL : own_paths(call, TOOL_READ);
    const struct tool_call other = {name, input_of(call), cwd_of(call), own};
    struct ruling found = RULING_EMPTY;
    tool_gate_judge(call->judge, &other, &found);
    for (size_t i = 0; i < found.all_count; i++) {
        const struct decision *decision = &found.all[i];
        if (decision->action != ACTION_ASK || decision->access || decision->pattern) {
            ruling_add(&call->ruling, call->judge->arena, decision);
        }
    }
}

/* Gemini decodes %XX, drops a NUL (U+FFFD by now), and takes "@/x" for "x". */
static bool gemini_alters(const char *path) {
    bool alters = strstr(path, "\uFFFD") || starts_with(path, "@/") || starts_with(path, "@\\");
    for (const char *at = path; (at = strchr(at, '%')); at++) {
        alters |= isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
    }
    return alters;
}

/*
 * If a relative path to edit does not exist, Gemini searches the project for a file of that name, which was
 * not judged. An absolute path stops that.
 */
static int pin_gemini_path(struct hook_call *call, const struct tool_mapping *mapping, const char *path,
                           struct error *error) {
    if (gemini_alters(path)) {
        return error_set(error, -EINVAL, "Gemini would not use the path %s as it is written; use the shell",
                         path);
    }
    const char *absolute = path_join(call->judge->arena, cwd_of(call), path);
    if (mapping->kind == TOOL_EDIT && path[0] != '/' && !call->judge->lookups->exists(absolute)) {
        call->changed_key = mapping->subject;
        call->changed_value = absolute;
    }
    return 0;
}

static int judge_mapped(struct hook_call *call, const char *name, const struct tool_mapping *mapping,
                        struct error *error) {
    if (mapping->kind == TOOL_UNCHECKABLE) {
        return error_set(error, -EPERM, "%s cannot be checked; use the bash or file tools instead", name);
    }
    const char *subject = json_text(input_of(call), mapping->subject);
    const cJSON *member = cJSON_GetObjectItemCaseSensitive(input_of(call), mapping->subject);
    if (!subject && !(POLICY_TOOLS[mapping->kind].path_optional && (!member || cJSON_IsNull(member)))) {
        return error_set(error, -EINVAL, "a call of %s needs text in \"%s\"", name, mapping->subject);
    }
    bool is_patch = mapping->kind == TOOL_PATCH;
    call->summary = arena_printf(call->judge->arena, "tool %s:%s%s", name, is_patch ? "" : " ",
                                 is_patch  ? ""
                                 : subject ? subject
                                           : ".");
    if (subject && is_patch) {
        judge_patch_call(call, subject);
    } else if (subject && mapping->kind == TOOL_BASH) {
        if (!judge_shell_patch(call, mapping->subject, subject)) {
            judge_command(call, mapping->subject, subject);
        }
    } else {
        judge_subject(call, mapping->kind, subject, mapping);
        return subject && call->agent->rewrites_paths ? pin_gemini_path(call, mapping, subject, error) : 0;
    }
    return 0;
}

static bool is_used_otherwise(const struct hook_call *call, const struct tool_mapping *mapping) {
    return mapping->instead && cJSON_GetObjectItemCaseSensitive(input_of(call), mapping->instead) &&
           !cJSON_GetObjectItemCaseSensitive(input_of(call), mapping->subject);
}

int hook_call_judge(struct hook_call *call, struct error *error) {
    const char *name = json_text(call->request, "tool_name");
    if (!name || !input_of(call)) {
        return error_set(error, -EINVAL,
                         "the hook's input must be a JSON object with tool_name and tool_input");
    }
    call->ruling = RULING_EMPTY;
    const struct tool_mapping *mapping = agent_tool(call->agent, name);
    const char *as_tool =
        !mapping ? name : POLICY_TOOLS[mapping->kind == TOOL_PATCH ? TOOL_WRITE : mapping->kind].name;
    tool_gate_refuse_masks(call->judge, as_tool ? as_tool : name, input_of(call), &call->ruling);
    if (mapping && !is_used_otherwise(call, mapping)) {
        return judge_mapped(call, name, mapping, error);
    }
    call->summary = tool_gate_summary(call->judge->arena, name, input_of(call));
    judge_other(call, name);
    return 0;
}

void hook_call_goes_ahead(const struct hook_call *call) {
    if (call->shell_patch && call->ruling.ask_count) {
        shell_patch_note_approval(call->judge->arena, policy_places(call->judge->policy),
                                  json_text(call->request, "tool_use_id"), call->shell_patch);
    }
}
