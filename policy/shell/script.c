/* The walk over a syntax tree that lists commands in the order in which they are typed. */
#include "policy/shell/script.h"

#include <string.h>

#include "policy/base/path.h"
#include "policy/shell/analysis.h"

/* Text as typed; where a redirect stood between two words, one space. */
static const char *source_of(struct analysis *analysis, struct words words) {
    struct text *text = &analysis->scratch;
    text_clear(text);
    for (size_t i = 0; i < words.count; i++) {
        const struct word *word = &words.items[i];
        bool follows = i && !(word->flags & WORD_DETACHED);
        const char *start = follows ? word[-1].source + word[-1].length : word->source;
        text_add_bytes(text, " ", i && !follows);
        if (start) {
            text_add_bytes(text, start, (size_t)(word->source + word->length - start));
        } else {
            text_add_quoted(text, word->value);
        }
    }
    return arena_strndup(analysis->arena, text_string(text), text->length);
}

static size_t add_command(struct analysis *analysis, const char *text, struct words words) {
    const char **argv = words_to_argv(analysis->arena, words);
    struct shell_command command = {.text = text,
                                    .program = argv[0] ? argv[0] : "",
                                    .argv = argv,
                                    .specific_only = analysis->guessing,
                                    .open_ended =
                                        analysis->placeholder && !strstr(text, analysis->placeholder),
                                    .first_path = analysis->script->path_count};
    budget_spend(&analysis->budget, strlen(text) + words.count * sizeof *argv);
    ARENA_PUSH(analysis->arena, analysis->script->commands, analysis->script->command_count, command);
    return analysis->script->command_count - 1;
}

static void follow_effects(struct analysis *analysis, const struct invocation *call) {
    if (call->tool->traits & TOOL_ENTERS) {
        const struct argument *target = arguments_last(&call->arguments, ROLE_OPERAND);
        bool goes_home = !target && !(call->tool->traits & TOOL_STATEFUL);
        enter_directory(analysis,
                        target      ? target->value
                        : goes_home ? "~"
                                    : NULL,
                        target ? target->word->flags : 0);
    }
    if ((call->tool->traits & TOOL_STATEFUL) && (call->tool->traits & TOOL_ASSIGNS)) {
        for (size_t i = 1; i < call->words.count; i++) {
            note_assignment(analysis, call->words.items[i].value);
        }
    }
}

void analyse_command(struct analysis *analysis, struct words words, const struct word *input) {
    if (budget_enter(&analysis->budget)) {
        size_t index = add_command(analysis, source_of(analysis, words), words);
        const char *program = words.items[0].value;
        struct invocation call = {.words = words,
                                  .first = words.items,
                                  .tool = tool_find(path_basename(program)),
                                  .standard = tool_is_standard(program),
                                  .input = input};
        call.standard &= !program[tool_name_length(program)];
        call.arguments = arguments_sort(analysis->arena, call.tool, words);
        analyse_operands(analysis, &call);
        struct shell_command *command = &analysis->script->commands[index];
        command->path_count = analysis->script->path_count - command->first_path;
        analyse_wrapped(analysis, &call, index);
        follow_effects(analysis, &call);
    }
    budget_leave(&analysis->budget);
}

/* Returns the last heredoc or here-string, if any. */
static const struct word *walk_redirects(struct analysis *analysis, const struct node *node) {
    static const unsigned access[] = {
        [REDIRECT_READ] = ACCESS_READ, [REDIRECT_WRITE] = ACCESS_WRITE, [REDIRECT_BOTH] = USE_BOTH};
    const struct word *input = NULL;
    for (size_t i = 0; i < node->redirect_count; i++) {
        const struct redirect *redirect = &node->redirects[i];
        const struct word *target = &redirect->target;
        if (redirect->kind == REDIRECT_TEXT) {
            input = target;
        } else if (starts_with(target->value, "/dev/tcp/") || starts_with(target->value, "/dev/udp/")) {
            /* bash itself connects; the `network` rules judge that. */
            note_path(analysis, target->value, target->flags, USE_MENTION);
        } else if (redirect->kind != REDIRECT_DESCRIPTOR) {
            note_path(analysis, target->value, target->flags, access[redirect->kind] | USE_SURE);
        }
    }
    return input;
}

/* Assignments alone are a command of their own, matched as they are typed. */
static void walk_nameless(struct analysis *analysis, const struct node *node) {
    struct words words = {node->words, node->word_count};
    if (words.count) {
        add_command(analysis, source_of(analysis, words), (struct words){0});
    }
    analysis->script->has_bare_redirect |= !words.count;
    for (size_t i = 0; i < words.count; i++) {
        note_assignment(analysis, words.items[i].value);
    }
}

static void walk_own_words(struct analysis *analysis, const struct node *node) {
    const struct word *input = walk_redirects(analysis, node);
    struct words words = words_from((struct words){node->words, node->word_count}, node->assignment_count);
    if (node->kind == NODE_COMMAND && words.count) {
        analyse_command(analysis, words, input);
    } else if (node->kind == NODE_COMMAND && node->length) {
        walk_nameless(analysis, node);
    } else if (node->kind == NODE_TEST && node->length) {
        add_command(analysis, arena_strndup(analysis->arena, node->source, node->length), words);
    } else if (node->kind == NODE_BRANCH && words.count) {
        for (size_t i = 1; i < words.count; i++) {
            note_path(analysis, words.items[i].value, words.items[i].flags, ACCESS_READ);
        }
        note_assignment(analysis, words.items[0].value);
    }
}

/* The tree is as deep as the parser went, which its budget bounds. */
static void walk(struct analysis *analysis, const struct node *node) {
    struct shell_state before = analysis->state;
    walk_own_words(analysis, node);
    /* A command's substitutions ran before it did. */
    struct shell_state after = analysis->state;
    if (node->kind == NODE_COMMAND) {
        analysis->state = before;
    }
    for (const struct node *child = node->children; child; child = child->next) {
        walk(analysis, child);
    }
    if (node->subshell) {
        analysis->state = before;
    } else if (node->kind == NODE_COMMAND) {
        analysis->state = after;
    } else if (node->kind == NODE_BRANCH) {
        analysis->state.cwd = before.cwd;
    }
}

bool analyse_text(struct analysis *analysis, const char *text) {
    if (!budget_spend(&analysis->budget, strlen(text))) {
        return false;
    }
    struct syntax syntax = syntax_parse(analysis->arena, text, &analysis->budget);
    walk(analysis, syntax.root);
    return syntax.valid;
}

static struct analysis start(struct arena *arena, const struct shell_context *context, size_t length) {
    struct shell_script *script = arena_alloc(arena, sizeof *script);
    return (struct analysis){.arena = arena,
                             .context = context,
                             .script = script,
                             .budget = budget_for(length),
                             .state = {.cwd = context->cwd, .home = context->home}};
}

static const struct shell_script *finish(struct analysis *analysis, bool parsed) {
    text_free(&analysis->scratch);
    if (analysis->budget.exceeded) {
        *analysis->script = (struct shell_script){.too_large = true};
    } else {
        analysis->script->parsed = parsed;
    }
    return analysis->script;
}

const struct shell_script *shell_analyse(struct arena *arena, const struct shell_context *context,
                                         const char *text) {
    size_t length = strnlen(text, SHELL_MAX_LENGTH + 1);
    struct analysis analysis = start(arena, context, length);
    analysis.budget.exceeded = length > SHELL_MAX_LENGTH;
    bool parsed = analyse_text(&analysis, text);
    return finish(&analysis, parsed);
}

const struct shell_script *shell_analyse_argv(struct arena *arena, const struct shell_context *context,
                                              const char *const *argv) {
    size_t length = 0;
    for (size_t i = 0; argv[i]; i++) {
        length += strlen(argv[i]) + 1;
    }
    struct analysis analysis = start(arena, context, length);
    if (argv[0]) {
        analyse_command(&analysis, words_of_argv(arena, argv), NULL);
    }
    return finish(&analysis, true);
}

const struct shell_script *shell_read(struct arena *arena, const char *text) {
    return shell_analyse(arena, &(struct shell_context){0}, text);
}
