/* `permwrap hook AGENT`: one tool call in on stdin, and the answer out in that agent's form. */
#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/agents/hook_call.h"
#include "supervisor/agents/hook_result.h"
#include "supervisor/agents/own_permissions.h"
#include "supervisor/commands/commands.h"
#include "supervisor/context/locate.h"
#include "supervisor/prompt/channel.h"
#include "supervisor/prompt/describe.h"
#include "supervisor/session/tool_approval.h"
#include "supervisor/session/tool_gate.h"
#include "supervisor/session/variables.h"

static const char USAGE[] =
    "Usage: permwrap hook [OPTIONS] [--timeout SECONDS] claude|codex|gemini|opencode\n"
    "\n"
    "The hook that `permwrap setup` installs. It reads one tool call as JSON, judges file tools, and makes\n"
    "commands run under permwrap. Given a tool's result, it masks the secrets in that. Any failure exits 2,\n"
    "which blocks the call.\n"
    "\n"
    "  --timeout SECONDS  how long the agent waits for this hook; prompts expire before that\n";

/* Agents let a tool run when its hook fails in any other way, or is late. */
enum { STATUS_BLOCK = 2, KEPT_BYTES = 4 << 20, MARGIN_MS = 5000 };

static void add_changed_input(cJSON *output, const char *key, const struct hook_call *call) {
    cJSON *input = cJSON_Duplicate(cJSON_GetObjectItemCaseSensitive(call->request, "tool_input"), true);
    cJSON_DeleteItemFromObjectCaseSensitive(input, call->changed_key);
    cJSON_AddStringToObject(input, call->changed_key, call->changed_value);
    cJSON_AddItemToObject(output, key, input);
}

/* With no `decision`, the agent's own permission settings decide. */
static cJSON *format_answer(const struct hook_call *call, const char *decision, const char *reason) {
    bool changed = call->changed_key && !same_text(decision, "deny");
    cJSON *answer = cJSON_CreateObject();
    if (call->agent->answer_is_flat) {
        json_add_text(answer, "decision", decision);
        json_add_text(answer, "reason", reason);
        if (changed) {
            add_changed_input(cJSON_AddObjectToObject(answer, "hookSpecificOutput"), "tool_input", call);
        }
    } else if (decision || changed) {
        cJSON *output = cJSON_AddObjectToObject(answer, "hookSpecificOutput");
        json_add_text(output, "hookEventName", call->agent->hook_event);
        json_add_text(output, "permissionDecision",
                      changed && call->agent->change_needs_allow ? "allow" : decision);
        json_add_text(output, "permissionDecisionReason", reason);
        if (changed) {
            add_changed_input(output, "updatedInput", call);
        }
    }
    return answer;
}

/* Frees the answer. */
static int write_answer(cJSON *answer, struct error *error) {
    int result = json_write_line(STDOUT_FILENO, answer);
    cJSON_Delete(answer);
    return result < 0 ? error_set(error, -EIO, "cannot write the hook's answer") : 0;
}

static int answer_call(const struct hook_call *call, long deadline_ms, struct error *error) {
    long left = deadline_ms - now_ms();
    const struct tool_approval approval = {.judge = call->judge,
                                           .options = call->options,
                                           .ruling = &call->ruling,
                                           .protected_file = call->protected_file,
                                           .summary = call->summary,
                                           .agent = call->agent->name,
                                           .gone_fd = -1,
                                           .longest_wait_ms = !deadline_ms ? 0
                                                              : left > 0   ? left
                                                                           : 1};
    struct text refusal = {0};
    enum approval_result outcome = tool_approval_obtain(&approval, &refusal);
    const char *decision = outcome != APPROVAL_ALLOWED         ? "deny"
                           : own_permissions_skip_dialog(call) ? "allow"
                                                               : NULL;
    if (outcome == APPROVAL_ALLOWED) {
        hook_call_goes_ahead(call);
    } else if (outcome == APPROVAL_NOBODY && own_permissions_can_ask(call)) {
        decision = "ask";
        text_clear(&refusal);
        text_add(&refusal, "permwrap asks:");
        for (size_t i = 0; i < call->ruling.ask_count; i++) {
            describe_ask_briefly(&refusal, &call->ruling.asks[i]);
        }
    }
    int result = write_answer(format_answer(call, decision, refusal.data), error);
    text_free(&refusal);
    return result;
}

static int read_request(cJSON **ret_request, struct error *error) {
    struct arena arena = {0};
    char *text = NULL;
    int result = file_read_fd(&arena, STDIN_FILENO, LINE_LIMIT, &text, NULL);
    if (result == -EFBIG) {
        return error_set(error, result, "the tool call is longer than %d MiB", LINE_LIMIT >> 20);
    }
    if (result < 0) {
        return error_set(error, result, "cannot read the tool call: %s", strerror(-result));
    }
    *ret_request = tool_gate_parse(text);
    arena_free(&arena);
    return 0;
}

static int run_hook(struct arena *arena, const struct agent *agent, const struct options *options,
                    long timeout_ms, struct error *error) {
    long margin = timeout_ms < 2L * MARGIN_MS ? timeout_ms / 2 : MARGIN_MS;
    long deadline_ms = timeout_ms ? now_ms() + timeout_ms - margin : 0;
    setenv(SESSION_VARIABLE, "", 0);
    /* A large result is copied several times, and a new page costs more than the copy into it. */
    mallopt(M_MMAP_THRESHOLD, KEPT_BYTES);
    mallopt(M_TRIM_THRESHOLD, KEPT_BYTES);
    cJSON *request = NULL;
    struct policy *policy = NULL;
    int result = read_request(&request, error);
    if (result == 0) {
        result = locate_policy(arena, options, &policy, error);
    }
    if (result == 0 && same_text(json_text(request, "hook_event_name"), agent->result_event)) {
        result = write_answer(hook_result_answer(agent, policy, request), error);
    } else if (result == 0) {
        const struct judge judge = {.policy = policy,
                                    .baseline = judge_baseline(policy, arena),
                                    .lookups = &DISK_LOOKUPS,
                                    .arena = arena,
                                    .is_for_hook = true};
        struct hook_call call = {.agent = agent, .judge = &judge, .options = options, .request = request};
        result = hook_call_judge(&call, error);
        result = result < 0 ? result : answer_call(&call, deadline_ms, error);
    }
    policy_free(policy);
    cJSON_Delete(request);
    return result;
}

static int parse_and_run(struct arena *arena, int argc, char **argv, struct error *error) {
    struct options options = {0};
    const char *timeout = NULL;
    const struct own_option own[] = {{"timeout", .value = &timeout}, {0}};
    int first = session_options_parse(arena, &options, own, OPERANDS_ANYWHERE, argc, argv, error);
    if (first < 0 || options.help) {
        return first < 0 ? first : fputs(USAGE, stdout);
    }
    const struct agent *agent = first + 1 == argc ? agent_named(argv[first]) : NULL;
    if (!agent || !agent->tools) {
        return error_set(error, -EINVAL, "hook takes one of claude, codex, gemini and opencode");
    }
    char *end = NULL;
    long seconds = timeout ? strtol(timeout, &end, 10) : agent->hook_seconds;
    if (timeout && (*end || seconds <= 0 || seconds > 1000000)) {
        return error_set(error, -EINVAL, "--timeout takes a number of seconds, not \"%s\"", timeout);
    }
    return run_hook(arena, agent, &options, seconds * 1000, error);
}

int command_hook(int argc, char **argv) {
    struct arena arena = {0};
    struct error error = {"cannot write to stdout"};
    int result = parse_and_run(&arena, argc, argv, &error);
    arena_free(&arena);
    return exit_status(result, &error) ? STATUS_BLOCK : 0;
}
