#include "supervisor/commands/journal/request.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "policy/config/settings.h"
#include "supervisor/context/locate.h"
#include "supervisor/journal/store/retention.h"
#include "supervisor/kernel/filter.h"
#include "supervisor/kernel/handle.h"

enum { FEWEST_DIGITS = 4 };

static int locate_at(struct journal_request *request, const char *project, struct error *error) {
    struct options options = request->options;
    options.project = project;
    options.project_may_be_gone = true;
    return locate_places(&request->places, &request->arena, &options, error);
}

/* The user may stand in a folder below the one in which the agent was started. */
static int locate(struct journal_request *request, struct error *error) {
    struct arena *arena = &request->arena;
    const char *given = request->options.project;
    int result = locate_at(request, given, error);
    if (result < 0 || given || !request->places.has_project) {
        return result;
    }
    struct places above = request->places;
    while (access(store_project_folder(arena, &above), F_OK) < 0) {
        if (!above.project[1]) {
            return 0;
        }
        above.project = path_parent(arena, above.project);
        above.project_key = locate_project_key(arena, above.project);
    }
    return above.project == request->places.project ? 0 : locate_at(request, above.project, error);
}

static bool looks_like_id(const char *word) {
    size_t digits = strspn(word, "0123456789abcdef");
    return !word[digits] && digits >= FEWEST_DIGITS && digits <= RUN_ID_DIGITS;
}

/* A whole id names its project too. */
static int follow_run(struct journal_request *request, const char *id, struct error *error) {
    struct stored_runs runs = {0};
    if (id && strlen(id) == RUN_ID_DIGITS && !request->options.project) {
        store_list_all(&runs, &request->arena, request->places.journal_dir, id);
    }
    bool is_elsewhere = runs.count == 1 && runs.items->project[0] &&
                        strcmp(runs.items->project, request->places.project) != 0;
    return is_elsewhere ? locate_at(request, runs.items->project, error) : 0;
}

int request_list_runs(struct journal_request *request, struct error *error) {
    const char *folder = store_project_folder(&request->arena, &request->places);
    int result = selection_load(&request->selection, &request->arena, folder, request->places.project);
    return result < 0 ? error_set(error, -EIO, "cannot read the journal in %s: %s", folder, strerror(-result))
                      : 0;
}

/* The last name is not followed: it may be the symlink that was changed. */
static const char *real_operand(struct arena *arena, const char *cwd, const char *word) {
    const char *path = path_join(arena, cwd, word);
    return path[1] ? path_join(arena, path_resolve(arena, path_parent(arena, path)), path_basename(path))
                   : path;
}

static int take_operands(struct journal_request *request, char **operands, struct error *error) {
    if (operands[0] && looks_like_id(operands[0]) && !request->since && !request->session) {
        bool is_whole = strlen(operands[0]) == RUN_ID_DIGITS && access(operands[0], F_OK) < 0;
        if (!is_whole && request_list_runs(request, error) < 0) {
            return -EIO;
        }
        request->run =
            is_whole || selection_find(&request->selection, operands[0]) != -ENOENT ? *operands++ : NULL;
    }
    for (struct path_filter *filter = &request->filter; *operands; operands++) {
        ARENA_PUSH(&request->arena, filter->paths, filter->count,
                   real_operand(&request->arena, request->places.cwd, *operands));
    }
    return 0;
}

int request_prepare(struct journal_request *request, char **operands, struct error *error) {
    if (filter_present()) {
        return error_set(
            error, -EACCES,
            "the journal is closed to commands in the sandbox; the user can run this in their own shell");
    }
    if ((request->since != NULL) + request->session + request->redo > 1 || (request->redo && operands[0])) {
        return error_set(error, -EINVAL,
                         request->redo ? "--redo takes back the last undo, and takes no run or path"
                                       : "give either --since or --session");
    }
    int result =
        handles_init() < 0 ? error_set(error, -EIO, "cannot open /proc/self/fd") : locate(request, error);
    if (result < 0 || take_operands(request, operands, error) < 0 ||
        follow_run(request, request->since ? request->since : request->run, error) < 0) {
        return -EINVAL;
    }
    struct error ignored;
    request->settings = settings_default().undo;
    if (policy_load(&request->places, &request->options.sources, &request->policy, &ignored) == 0) {
        request->settings = policy_settings(request->policy)->undo;
        retention_apply_if_due(request->places.journal_dir, &request->settings, 0);
    }
    return 0;
}

/* A damaged run is chosen too: passing over it would undo an earlier one, which the user does not mean. */
static bool select_last(struct journal_request *request, struct history *ret_history) {
    struct selection *selection = &request->selection;
    size_t *positions = NULL;
    size_t count = selection_by_recency(selection, &request->arena, &positions);
    for (size_t i = 0; i < count; i++) {
        struct arena arena = {0};
        selection_ask_run(selection, &arena, positions[i]);
        arena_free(&arena);
        history_load(ret_history, selection);
        if (ret_history->damaged || history_has_changes(ret_history, &request->filter)) {
            return true;
        }
        history_free(ret_history);
    }
    return false;
}

static bool means_last_run(const struct journal_request *request) {
    return !request->since && !request->run && !request->redo && !request->session;
}

static int select_named(struct journal_request *request, struct error *error) {
    struct selection *selection = &request->selection;
    const char *id = request->since ? request->since : request->run;
    if (!id) {
        return request->redo ? selection_ask_last_undo(selection, &request->arena)
                             : selection_ask_session(selection, &request->arena, NULL);
    }
    long position = id[0] ? selection_find(selection, id) : -ENOENT;
    if (position == -ENOTUNIQ) {
        return error_set(error, -EINVAL, "several runs start with %s; give more of the id", id);
    }
    if (position < 0) {
        return error_set(error, -ENOENT,
                         "the journal has no run %s: it changed nothing, or has expired; `permwrap changes "
                         "--list` shows those that it has",
                         id);
    }
    (request->since ? selection_ask_since : selection_ask_run)(selection, &request->arena, (size_t)position);
    return 1;
}

int request_select(struct journal_request *request, struct history *ret_history, struct error *error) {
    if (request_list_runs(request, error) < 0) {
        return -EIO;
    }
    struct history passed;
    int result = means_last_run(request) ? select_last(request, ret_history ? ret_history : &passed)
                                         : select_named(request, error);
    if (result > 0 && means_last_run(request) && !ret_history) {
        history_free(&passed);
    } else if (result > 0 && !means_last_run(request) && ret_history) {
        history_load(ret_history, &request->selection);
    }
    return result;
}

bool request_report_gaps(const struct history *history) {
    const struct selection *selection = history->selection;
    bool is_whole = !history->damaged;
    if (history->damaged) {
        report("the journal of run %s in %s cannot be read in full: %s", history->damaged->id,
               history->damaged->folder,
               history->damaged->damage ? history->damaged->damage : "it is damaged");
    }
    for (size_t i = 0; i < selection->count; i++) {
        if (selection->roles[i] == ROLE_ASKED && (selection->runs[i].progress.flags & RUN_LOSSY)) {
            report("run %s made further changes that could not be recorded, as on a full disk",
                   selection->runs[i].id);
            is_whole = false;
        }
    }
    return is_whole;
}

const char *request_explain_nothing(struct journal_request *request) {
    struct arena *arena = &request->arena;
    if (request->redo) {
        return "no undo is left to take back";
    }
    long position = request->run ? selection_find(&request->selection, request->run) : -1;
    if (position >= 0 && request->selection.is_undone[position]) {
        return arena_printf(arena, "run %s has been undone", request->run);
    }
    return arena_printf(arena, "no %s%s in the journal of %s%s",
                        request->session ? "changes by an agent session" : "changes",
                        request->filter.count ? " to those paths" : "",
                        request->places.has_project ? request->places.project : "runs without a project",
                        request->settings.enabled ? "" : "; sandbox.undo.enabled is false");
}

void request_free(struct journal_request *request) {
    if (request->policy) {
        policy_free(request->policy);
    }
    arena_free(&request->arena);
}
