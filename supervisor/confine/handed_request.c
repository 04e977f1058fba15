#include "supervisor/confine/handed_request.h"

#include <sys/stat.h>

#include "policy/base/environment.h"
#include "policy/base/text.h"
#include "policy/knowledge/profiles/rights.h"
#include "policy/knowledge/tools.h"
#include "supervisor/agents/claude.h"
#include "supervisor/agents/gemini.h"
#include "supervisor/agents/shell_call.h"
#include "supervisor/confine/helper_programs.h"
#include "supervisor/masks/output.h"
#include "supervisor/prompt/tool_grants.h"
#include "supervisor/session/variables.h"

static const char *chosen(const struct handed_request *request, const char *name) {
    return environment_get(request->program->environment, name);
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
        ARENA_PUSH(arena, reads, count, rights_temp_folder(request->arena, request->confinement->places));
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
        rights_add_file(request->rights, request->arena, real);
        tool_grants_add_file(real);
        request->confined->is_sure_to_write = true;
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
        request->rights->asks_nothing = true;
        request->confined->reads_login_files = true;
        request->run.text = NULL;
    }
}

/* Pi's subagents have policies of their own, which its extension names. No other option is the agent's. */
void handed_request_choose_policy(const struct confinement *confinement, struct arena *arena,
                                  const struct handed_program *program, struct options *options) {
    struct options passed = {0};
    const char *listed = environment_get(program->environment, OPTIONS_VARIABLE);
    if (confinement->agent && confinement->agent->id == AGENT_PI && listed && !options->sources.agent &&
        session_options_read(arena, &passed, listed, &(struct error){""}) == 0) {
        options->sources.agent = passed.sources.agent;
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
        allow_new_file(request, rights_temp_folder(request->arena, request->confinement->places),
                       wrapped.jobs_file);
    }
    return shell_call_limit_time(&request->run, chosen(request, "PERMWRAP_TIMEOUT"), error);
}

/* Of an unknown agent, any program may be the model's. */
static bool is_models_command(const struct handed_request *request) {
    const struct agent *agent = request->confinement->agent;
    return !agent || (agent->command_variable ? chosen(request, agent->command_variable) : request->run.text);
}

int handed_request_read(struct handed_request *request, struct error *error) {
    const struct handed_program *program = request->program;
    const char **unnamed = arena_alloc(request->arena, 2 * sizeof *unnamed);
    unnamed[0] = program->path;
    request->run =
        (struct run_request){.argv = program->argv[0] ? program->argv : unnamed, .program = program->path};
    request->rights = arena_alloc(request->arena, sizeof *request->rights);
    request->rights->places = request->confinement->places;
    request->confined->rights = request->rights;
    int result = read_shell_call(request, error);
    share_folders(request);
    helper_programs_equip(request);
    request->confined->agent_name = confinement_agent_name(request->confinement);
    request->confined->is_helper = !is_models_command(request);
    request->run.confined = request->confined;
    return result;
}
