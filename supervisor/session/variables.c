#include "supervisor/session/variables.h"

#include <errno.h>
#include <stdlib.h>

#include "policy/base/path.h"
#include "supervisor/context/file_url.h"
#include "supervisor/context/locate.h"
#include "supervisor/prompt/channel.h"

static void add_word(cJSON *words, const char *word) {
    cJSON_AddItemToArray(words, cJSON_CreateString(word));
}

static void add_option(cJSON *words, const char *name, const char *value) {
    if (value) {
        add_word(words, name);
        add_word(words, value);
    }
}

/* Paths become absolute, since runs start anywhere. */
static cJSON *list_options(const struct places *places, const struct options *options) {
    struct arena arena = {0};
    const char *config = options->sources.config_file;
    cJSON *words = cJSON_CreateArray();
    add_option(words, "--agent", options->sources.agent);
    add_option(words, "--config", config ? path_join(&arena, places->cwd, config) : NULL);
    add_option(words, "--project", options->project ? file_url_if_needed(&arena, places->project) : NULL);
    add_option(words, "--asker", places->asker);
    add_option(words, "--log", options->log ? places->log_file : NULL);
    add_option(words, "--ask", options->ask == ASK_AUTO ? NULL : options->ask == ASK_DENY ? "deny" : "allow");
    add_option(words, "--engine", options->engine == ENGINE_PRELOAD ? "preload" : NULL);
    if (options->sources.trust_project) {
        add_word(words, "--trust-project");
    }
    if (options->no_shortcuts) {
        add_word(words, "--no-shortcuts");
    }
    arena_free(&arena);
    return words;
}

cJSON *session_variables(const struct places *places, const struct options *options, const char *socket) {
    cJSON *words = list_options(places, options);
    char *listed = cJSON_PrintUnformatted(words);
    cJSON *variables = cJSON_CreateObject();
    cJSON_AddStringToObject(variables, SESSION_VARIABLE, socket);
    /* HOME stands for "no project", and keeps a run from taking its working directory for one. */
    struct arena arena = {0};
    cJSON_AddStringToObject(variables, PROJECT_VARIABLE,
                            file_url_if_needed(&arena, places->has_project ? places->project : places->home));
    arena_free(&arena);
    cJSON_AddStringToObject(variables, OPTIONS_VARIABLE, listed);
    if (places->asker) {
        cJSON_AddStringToObject(variables, SESSION_ASKER_VARIABLE, places->asker);
    }
    cJSON_free(listed);
    cJSON_Delete(words);
    return variables;
}

void session_variables_export(const struct places *places, const struct options *options,
                              const char *socket) {
    cJSON *variables = session_variables(places, options, socket);
    for (const cJSON *variable = variables->child; variable; variable = variable->next) {
        setenv(variable->string, variable->valuestring, 1);
    }
    cJSON_Delete(variables);
}

int session_options_read(struct arena *arena, struct options *options, const char *listed,
                         struct error *error) {
    cJSON *words = cJSON_Parse(listed);
    int count = cJSON_GetArraySize(words) + 1;
    char **argv = arena_alloc(arena, ((size_t)count + 1) * sizeof *argv);
    argv[0] = arena_strdup(arena, "permwrap");
    int filled = 1;
    for (const cJSON *word = words ? words->child : NULL; word && cJSON_IsString(word); word = word->next) {
        argv[filled++] = arena_strdup(arena, word->valuestring);
    }
    bool valid = cJSON_IsArray(words) && filled == count;
    cJSON_Delete(words);
    if (!valid || options_parse(options, NULL, OPERANDS_END_OPTIONS, count, argv, error) != count) {
        return error_set(error, -EINVAL, "%s is not a JSON list of permwrap's options", OPTIONS_VARIABLE);
    }
    return 0;
}

int session_options_parse(struct arena *arena, struct options *options, const struct own_option *own,
                          enum operand_order operands, int argc, char **argv, struct error *error) {
    const char *listed = getenv(OPTIONS_VARIABLE);
    if (listed && listed[0] && session_options_read(arena, options, listed, error) < 0) {
        return -EINVAL;
    }
    return options_parse(options, own, operands, argc, argv, error);
}

const char *session_shell_path(struct arena *arena, const struct places *places) {
    return path_join(arena, places->program, "../permwrap-bash");
}
