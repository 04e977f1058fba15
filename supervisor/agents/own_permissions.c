#include "supervisor/agents/own_permissions.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/text.h"
#include "policy/config/loaded.h"
#include "policy/shell/script.h"
#include "supervisor/agents/claude.h"
#include "supervisor/prompt/channel.h"

/* Rules match a command's first words, and an inline script would double the text. */
enum { LONGEST_SHOWN_WORD = 256 };

/* Between quoted parts, text_add_quoted writes a quote as \'. Codex reads no text that has such an escape. */
static const char *without_escapes(struct arena *arena, const char *quoted) {
    struct text text = {0};
    bool is_quoted = false;
    for (const char *at = quoted; *at; at++) {
        if (!is_quoted && starts_with(at, "\\'")) {
            text_add(&text, "\"'\"");
            at++;
        } else {
            is_quoted ^= *at == '\'';
            text_add_bytes(&text, at, 1);
        }
    }
    const char *result = arena_strdup(arena, text_string(&text));
    text_free(&text);
    return result;
}

const char *own_permissions_show_commands(struct arena *arena, const char *wrapped, const char *command) {
    const struct shell_script *script = shell_read(arena, command);
    struct text text = {0};
    /* Codex looks into a text only if it is all plain words, with no assignment. */
    text_addf(&text, "exec /usr/bin/env %s; exit", wrapped);
    for (size_t i = 0; i < script->command_count; i++) {
        const char *const *argv = script->commands[i].argv;
        for (size_t j = 0; argv[j] && strlen(argv[j]) <= LONGEST_SHOWN_WORD; j++) {
            text_add(&text, j ? " " : "; ");
            text_add_quoted(&text, argv[j]);
        }
    }
    const char *shown = without_escapes(arena, text_string(&text));
    text_free(&text);
    return shown;
}

static bool is_in_mode(const struct hook_call *call, const char *modes) {
    const char *mode = json_text(call->request, "permission_mode");
    return modes && mode && word_in(mode, modes);
}

/* Gemini takes "ask" too, but lets it override a deny of its user's. Codex runs the call. */
bool own_permissions_can_ask(const struct hook_call *call) {
    return is_in_mode(call, call->agent->asking_modes);
}

static bool has_someone_to_ask(const struct hook_call *call) {
    const struct places *places = policy_places(call->judge->policy);
    const char *session = getenv(SESSION_VARIABLE);
    const char *socket =
        session && session[0] ? session : path_join(call->judge->arena, places->runtime_dir, WATCH_SOCKET);
    return call->options->ask == ASK_AUTO && access(socket, F_OK) == 0;
}

/*
 * A command may ask at any syscall, so only by skipping Claude's dialog for all of them is there never a
 * second one. Without a screen, Claude refuses where it would ask, and then only the user's own answer
 * replaces that.
 */
static bool run_does_the_asking(const struct hook_call *call) {
    const cJSON *input = cJSON_GetObjectItemCaseSensitive(call->request, "tool_input");
    const char *shell = getenv(CLAUDE_SHELL_VARIABLE);
    bool is_wrapped = !call->changed_key && shell && access(shell, X_OK) == 0;
    bool is_on_screen = same_text(getenv("CLAUDE_CODE_ENTRYPOINT"), "cli");
    return is_wrapped && !json_flag(input, "dangerouslyDisableSandbox") && has_someone_to_ask(call) &&
           (call->run_will_ask || (is_on_screen && !call->judge->policy->yolo));
}

static bool user_has_answered(const struct hook_call *call) {
    bool answered = call->ruling.ask_count && call->options->ask == ASK_AUTO;
    for (size_t i = 0; i < call->ruling.all_count; i++) {
        answered |= call->ruling.all[i].origin == ORIGIN_APPROVAL;
    }
    return answered;
}

bool own_permissions_skip_dialog(const struct hook_call *call) {
    return is_in_mode(call, call->agent->skipping_modes) &&
           (call->is_command ? run_does_the_asking(call) : user_has_answered(call));
}
