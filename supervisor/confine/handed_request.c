#include "supervisor/confine/handed_request.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/base/environment.h"
#include "policy/base/text.h"
#include "policy/knowledge/profiles/rights.h"
#include "policy/knowledge/tools.h"
#include "policy/rules/wildcard.h"
#include "policy/shell/literal.h"
#include "supervisor/agents/claude.h"
#include "supervisor/agents/gemini.h"
#include "supervisor/agents/shell_call.h"
#include "supervisor/masks/output.h"
#include "supervisor/prompt/tool_grants.h"
#include "supervisor/session/variables.h"

static const char *chosen(const struct handed_request *request, const char *name) {
    return environment_get(request->program->environment, name);
}

static const char *temp_folder(const struct handed_request *request) {
    return rights_temp_folder(request->arena, request->confinement->places);
}

static struct agent_rights *rights_of(struct handed_request *request) {
    if (!request->rights) {
        request->rights = arena_alloc(request->arena, sizeof *request->rights);
        request->rights->places = request->confinement->places;
        request->confined->rights = request->rights;
    }
    return request->rights;
}

/* The agent's installation is no secret, and some of its tools are in there. */
static void share_folders(struct handed_request *request) {
    struct arena *arena = request->arena;
    const struct places *places = request->confinement->places;
    const struct installation *installation = &request->confinement->installation;
    const struct profile *profile = installation->profile;
    const char **reads = NULL;
    size_t count = 0;
    ARENA_PUSH(arena, reads, count, installation->root);
    if (profile) { /* it tells the model to look for long output there */
        ARENA_PUSH(arena, reads, count, temp_folder(request));
    }
    for (const struct profile_folder *row = profile ? profile->folders : NULL; row && row->usual; row++) {
        const char *names = rights_spell(arena, row->shared);
        const char *folder = names ? rights_locate(arena, places, row) : NULL;
        for (const char *name; (name = next_word(arena, &names));) {
            /* Where the agent can write, a link must not open another folder to its commands. */
            const char *real = path_resolve_from(arena, folder, name,
                                                 word_in(name, LINKED_BY_USERS) ? places->project : folder);
            if (real && !path_below(places->home, real)) {
                ARENA_PUSH(arena, reads, count, real);
            }
        }
    }
    ARENA_PUSH(arena, reads, count, NULL);
    request->run.agent_reads = reads;
}

/* Lets the run write one file that the agent names, if it is new and lies below `folder`. */
static void allow_new_file(struct handed_request *request, const char *folder, const char *file) {
    struct stat info;
    const char *real = file && file[0] == '/' ? path_resolve(request->arena, file) : NULL;
    if (real && path_below(real, folder) && (lstat(real, &info) < 0 || info.st_size == 0)) {
        rights_add_file(rights_of(request), request->arena, real);
        tool_grants_add_file(real);
    }
}

/* Claude Code has a shell record the user's aliases, and each command its last working directory. */
static void read_claudes_text(struct handed_request *request) {
    struct arena *arena = request->arena;
    const struct places *places = request->confinement->places;
    const char *folder = claude_folder(arena, places);
    struct claude_text wrapped;
    if (claude_unwrap(arena, request->run.text, &wrapped)) {
        request->run.text = wrapped.command;
        request->run.without_input = request->run.masks_output = true;
        allow_new_file(request, path_parent(arena, claude_temp_folder(arena)), wrapped.cwd_file);
        const char **writes = arena_alloc(arena, 2 * sizeof *writes);
        writes[0] = claude_scratchpad(arena, chosen(request, CLAUDE_NOTES_VARIABLE));
        request->run.agent_writes = writes;
    } else if (claude_is_probe(request->run.text)) {
        allow_new_file(request, path_join(arena, folder, "shell-snapshots"),
                       claude_snapshot_file(arena, request->run.text));
        rights_of(request)->asks_nothing = true;
        request->confined->reads_login_files = true;
        request->run.text = NULL;
    }
}

/* Pi's subagents have policies of their own, which its extension names. No other option is the agent's. */
static void take_subagent(struct handed_request *request) {
    struct options passed = {0};
    const char *listed = chosen(request, OPTIONS_VARIABLE);
    if (listed && !request->options->sources.agent &&
        session_options_read(request->arena, &passed, listed, &(struct error){""}) == 0) {
        request->options->sources.agent = passed.sources.agent;
    }
}

/* Any other shell is the agent's own business, as in system(3), and meets the rules at each exec. */
static bool is_models_shell(const struct profile *profile, const char *name) {
    return profile && tool_find(name)->operands == OPERANDS_SHELL &&
           !(profile->own_shells && word_in(name, profile->own_shells));
}

static int read_shell_call(struct handed_request *request, struct error *error) {
    const struct handed_program *program = request->program;
    const struct confinement *confinement = request->confinement;
    const char *name = path_basename(program->path);
    if (same_text(name, "permwrap-bash") && program->argv[0]) {
        request->run = shell_call_of_bash(request->arena, program->argv + 1);
    } else if (is_models_shell(confinement->installation.profile, name)) {
        request->run.text = shell_call_text(program->argv);
    }
    enum agent_id id = confinement->agent ? confinement->agent->id : AGENT_COUNT;
    request->run.masks_output = request->run.text && masked_output_is_wanted(program->environment);
    if (id == AGENT_CLAUDE) { /* a hook may leave variables there for the commands */
        allow_new_file(
            request,
            path_join(request->arena, claude_folder(request->arena, confinement->places), "session-env"),
            chosen(request, "CLAUDE_ENV_FILE"));
    }
    if (request->run.text && (id == AGENT_CLAUDE || ends_with(program->path, "/" CLAUDE_SHELL))) {
        read_claudes_text(request);
    } else if (request->run.text && id == AGENT_GEMINI) {
        const struct gemini_text wrapped = gemini_unwrap(request->arena, request->run.text);
        request->run.text = wrapped.command;
        allow_new_file(request, temp_folder(request), wrapped.jobs_file);
    } else if (id == AGENT_PI) {
        take_subagent(request);
    }
    return shell_call_limit_time(&request->run, chosen(request, "PERMWRAP_TIMEOUT"), error);
}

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
    struct agent_rights *rights = rights_of(request);
    rights->asks_nothing = true;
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
    /* Editors save by a rename, and keep files of their own beside the one that they edit. */
    const char *folder = path_parent(arena, path_resolve(arena, file));
    const struct agent_rights agents = rights_of_agent(arena, rights->places, profile);
    if (path_below(folder, temp_folder(request)) ||
        rights_cover(&agents, arena, folder, ACCESS_WRITE, CHANGE_ANY)) {
        rights_add_folder(rights, arena, &(struct profile_folder){folder, .writes = "*"});
    }
}

static void recognise_helper(struct handed_request *request) {
    const struct handed_program *program = request->program;
    const struct profile *profile = request->confinement->installation.profile;
    bool is_shell = tool_find(path_basename(program->path))->operands == OPERANDS_SHELL;
    const char *text = is_shell ? shell_call_text(program->argv) : NULL;
    const char *first = text ? literal_next_word(request->arena, &text) : request->run.argv[0];
    const char *name = path_basename(first ? first : "");
    /* A command's terminal, if it has one, is not the user's. */
    if (getsid(0) != getpid() && isatty(STDIN_FILENO) && is_users_editor(request, name)) {
        equip_editor(request, text);
    }
    /* Agents give a command a session of its own. */
    if (profile && (!is_shell || getsid(0) != getpid()) && word_in(name, SURVEY_PROGRAMS)) {
        rights_of(request)->asks_nothing = true;
    }
    if (!profile || request->run.text) {
        return;
    }
    if (word_in(name, SEARCH_PROGRAMS)) {
        request->confined->role = PROMPTER_FOR_SEARCH;
        rights_of(request)->asks_nothing = true;
    }
    if (same_text(name, "git") && any_matches(program->argv, GIT_SURVEYS)) {
        rights_of(request)->asks_nothing = true;
    }
    for (const struct profile_helper *helper = profile->helpers; helper && helper->programs; helper++) {
        if (word_in(name, helper->programs) && (any_matches(program->argv, helper->argument) ||
                                                any_matches(program->environment, helper->argument))) {
            add_variable(request, helper->variable);
            if (helper->folder.usual) {
                rights_add_folder(rights_of(request), request->arena, &helper->folder);
            }
            rights_of(request)->asks_nothing = true;
        }
    }
}

int handed_request_read(struct handed_request *request, struct error *error) {
    const struct handed_program *program = request->program;
    const char **unnamed = arena_alloc(request->arena, 2 * sizeof *unnamed);
    unnamed[0] = program->path;
    request->run =
        (struct run_request){.argv = program->argv[0] ? program->argv : unnamed, .program = program->path};
    int result = read_shell_call(request, error);
    share_folders(request);
    recognise_helper(request);
    request->run.confined = request->confined;
    return result;
}
