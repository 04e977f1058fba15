#include "supervisor/confine/helper_programs.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/text.h"
#include "policy/knowledge/profiles/rights.h"
#include "policy/knowledge/tools.h"
#include "policy/rules/wildcard.h"
#include "policy/shell/literal.h"
#include "supervisor/agents/shell_call.h"

static bool any_matches(const char *const *words, const char *patterns) {
    while (*words && !wildcard_in(*words, patterns)) {
        words++;
    }
    return *words != NULL;
}

static bool is_users_editor(const struct handed_request *request, const char *name) {
    const char *const editors[] = {getenv("VISUAL"), getenv("EDITOR")};
    for (size_t i = 0; i < COUNT(editors); i++) {
        const char *editor =
            editors[i] ? literal_next_word(request->arena, &(const char *){editors[i]}) : NULL;
        if (editor && same_text(path_basename(editor), name)) {
            return true;
        }
    }
    return word_in(name, USUAL_EDITORS);
}

static void add_variable(struct handed_request *request, const char *entry) {
    const char **entries = NULL;
    size_t count = 0;
    for (const char *const *old = request->confined->environment; *old; old++) {
        ARENA_PUSH(request->arena, entries, count, *old);
    }
    ARENA_PUSH(request->arena, entries, count, entry);
    ARENA_PUSH(request->arena, entries, count, NULL);
    request->confined->environment = entries;
}

/* `rest` is what follows the editor's name in a shell's text, or NULL. */
static void equip_editor(struct handed_request *request, const char *rest) {
    struct arena *arena = request->arena;
    struct agent_rights *rights = request->rights;
    for (const struct profile_folder *row = EDITOR_FOLDERS; row->usual; row++) {
        rights_add_folder(rights, arena, row);
    }
    const struct profile *profile = request->confinement->installation.profile;
    const char *const *words = rest ? literal_words(arena, rest) : request->run.argv;
    const char *file = NULL;
    for (; words && *words; words++) {
        file = *words;
    }
    if (!profile || !file) {
        return;
    }
    rights->asks_nothing = true;
    /* Editors save by a rename, and keep files of their own beside the one that they edit. */
    const char *folder = path_parent(arena, path_resolve(arena, file));
    const struct agent_rights agents = rights_of_agent(arena, rights->places, profile);
    if (path_below(folder, rights_temp_folder(arena, rights->places)) ||
        rights_cover(&agents, arena, folder, ACCESS_WRITE, CHANGE_ANY)) {
        rights_add_folder(rights, arena, &(struct profile_folder){folder, .writes = "*"});
    }
}

/* A name alone proves nothing, since a command may have put a program of that name on PATH. */
static bool is_installed(const struct handed_request *request, const char *program) {
    const struct places *places = request->confinement->places;
    const char *found =
        strchr(program, '/') ? program : path_find_program(request->arena, places->cwd, program);
    return found && !places_are_open_at(places, path_resolve(request->arena, found));
}

void helper_programs_equip(struct handed_request *request) {
    const struct handed_program *program = request->program;
    const struct profile *profile = request->confinement->installation.profile;
    bool is_shell = tool_find(path_basename(program->path))->operands == OPERANDS_SHELL;
    const char *text = is_shell ? shell_call_text(program->argv) : NULL;
    const char *first = text ? literal_next_word(request->arena, &text) : request->run.argv[0];
    const char *name = path_basename(first ? first : "");
    /* A command's terminal, if it has one, is not the user's. */
    if (getsid(0) != getpid() && isatty(STDIN_FILENO) && is_users_editor(request, name) &&
        is_installed(request, is_shell && first ? first : program->path)) {
        equip_editor(request, text);
    }
    /* Agents give a command a session of its own. */
    if (profile && (!is_shell || getsid(0) != getpid()) && word_in(name, SURVEY_PROGRAMS)) {
        request->rights->asks_nothing = true;
    }
    if (!profile || request->run.text) {
        return;
    }
    if (word_in(name, SEARCH_PROGRAMS)) {
        request->confined->role = PROMPTER_FOR_SEARCH;
        request->rights->asks_nothing = true;
    }
    if (same_text(name, "git") && any_matches(program->argv, GIT_SURVEYS)) {
        request->rights->asks_nothing = true;
    }
    for (const struct profile_helper *helper = profile->helpers; helper && helper->programs; helper++) {
        if (word_in(name, helper->programs) && (any_matches(program->argv, helper->argument) ||
                                                any_matches(program->environment, helper->argument))) {
            add_variable(request, helper->variable);
            if (helper->folder.usual && is_installed(request, program->path)) {
                rights_add_folder(request->rights, request->arena, &helper->folder);
            }
            request->rights->asks_nothing = true;
        }
    }
}
