/* `permwrap changes`. */
#include <errno.h>
#include <stdio.h>

#include "supervisor/commands/commands.h"
#include "supervisor/commands/journal/request.h"
#include "supervisor/journal/show/patch.h"

static const char HELP[] =
    "usage: permwrap changes [RUN | --since RUN | --session] [--patch | --json] [PATH...]\n"
    "       permwrap changes --list\n"
    "\n"
    "Shows which files commands have added, modified, removed and moved. `permwrap undo` takes that back.\n"
    "\n" JOURNAL_CHOICE_HELP "  -p, --patch    also show the lines that changed\n"
    "  --json         one line of JSON for each change, with no folder folded\n"
    "  --list         one line for each run that can be undone\n"
    "\n"
    "examples:\n"
    "  permwrap changes\n"
    "  permwrap changes --session --patch src\n";

struct views {
    bool patch;
    bool json;
    bool list;
};

static void print_runs(struct journal_request *request) {
    struct selection *selection = &request->selection;
    for (size_t i = 0; i < selection->count; i++) {
        if (selection->runs[i].kind != RUN_COMMAND) {
            continue;
        }
        struct history history;
        struct text note = {0};
        selection_ask_original(selection, i);
        history_load(&history, selection);
        if (history.damaged ||
            (history_has_changes(&history, &request->filter) && history_describe(&note, &history))) {
            text_add(&note, history.damaged           ? "its journal is damaged"
                            : selection->is_undone[i] ? "; undone"
                                                      : "");
            listing_print_run(&selection->runs[i], text_string(&note));
        }
        text_free(&note);
        history_free(&history);
    }
}

static int print_changes(struct journal_request *request, struct history *history,
                         const struct views *views) {
    struct change *changes = NULL;
    struct listing listing = {.history = history,
                              .filter = &request->filter,
                              .guards = request->policy ? policy_guards(request->policy) : NULL,
                              .count = changes_list(history, &request->filter, &changes),
                              .print_details = views->patch ? patch_print : NULL};
    listing.changes = changes;
    (views->json ? listing_print_json : listing_print)(&listing);
    fflush(stdout);
    bool is_whole = request_report_gaps(history);
    if (is_whole && listing.count == 0) {
        report("%s", request_explain_nothing(request));
    }
    return is_whole ? 0 : 1;
}

static int show(struct journal_request *request, const struct views *views, char **operands,
                struct error *error) {
    if (views->patch + views->json + views->list > 1) {
        return error_set(error, -EINVAL, "give only one of --patch, --json and --list");
    }
    int result = request_prepare(request, operands, error);
    if (result < 0) {
        return result;
    }
    if (views->list) {
        if ((result = request_list_runs(request, error)) == 0) {
            print_runs(request);
        }
        return result;
    }
    struct history history;
    if ((result = request_select(request, &history, error)) > 0) {
        result = print_changes(request, &history, views);
        history_free(&history);
    } else if (result == 0) {
        report("%s", request_explain_nothing(request));
    }
    return result;
}

int command_changes(int argc, char **argv) {
    struct journal_request request = {0};
    struct views views = {0};
    const struct own_option own[] = {
        {"since", .value = &request.since},   {"session", .flag = &request.session},
        {"patch", 'p', .flag = &views.patch}, {"json", .flag = &views.json},
        {"list", .flag = &views.list},        {0}};
    struct error error;
    int status = options_parse(&request.options, own, OPERANDS_ANYWHERE, argc, argv, &error);
    if (status >= 0 && request.options.help) {
        fputs(HELP, stdout);
        return 0;
    }
    status = status < 0 ? status : show(&request, &views, argv + status, &error);
    request_free(&request);
    return status < 0 ? exit_status(status, &error) : status;
}
