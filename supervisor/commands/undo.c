/* `permwrap undo`. */
#include "supervisor/journal/undo/undo.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "supervisor/commands/commands.h"
#include "supervisor/commands/journal/request.h"
#include "supervisor/journal/read/replay.h"
#include "supervisor/journal/show/listing.h"
#include "supervisor/journal/show/obstacles.h"
#include "supervisor/kernel/clock.h"

static const char HELP[] =
    "usage: permwrap undo [RUN | --since RUN | --session] [--dry-run] [--force] [PATH...]\n"
    "       permwrap undo --redo [--dry-run] [--force]\n"
    "\n"
    "Takes back what commands changed. A file that has changed since is left as it is, and the status is 1.\n"
    "\n" JOURNAL_CHOICE_HELP "  -n, --dry-run  show what would be done\n"
    "  --force        also replace files that have changed since; --redo brings those back\n"
    "  --redo         take back the last undo\n"
    "\n"
    "examples:\n"
    "  permwrap undo\n"
    "  permwrap undo --session src/main.c\n";

enum {
    STATUS_LEFT = 1,
    QUIET_MS = 500,
    REDRAW_MS = 100,
    LIVE_WAIT_MS = 400,
    LIVE_POLL_US = 5000,
    MOST_RUNS = 10
};

static const char *const TO_DO[NET_KINDS] = {
    [NET_ADDED] = "remove", [NET_MODIFIED] = "revert", [NET_REMOVED] = "restore", [NET_MOVED] = "move back"};
static const char *const COUNTS_TO_DO[NET_KINDS] = {[NET_ADDED] = "to remove",
                                                    [NET_MODIFIED] = "to revert",
                                                    [NET_REMOVED] = "to restore",
                                                    [NET_MOVED] = "to move back"};
static const char *const DONE[NET_KINDS] = {[NET_ADDED] = "removed",
                                            [NET_MODIFIED] = "reverted",
                                            [NET_REMOVED] = "restored",
                                            [NET_MOVED] = "moved back"};

static struct {
    long due_ms;
    bool is_shown;
} progress;

static void show_progress(size_t done, size_t total) {
    if (now_ms() >= progress.due_ms) {
        progress.due_ms = now_ms() + REDRAW_MS;
        if (isatty(STDERR_FILENO)) {
            fprintf(stderr, "\rundoing: %zu of %zu (%zu%%)", done, total, done * 100 / total);
            progress.is_shown = true;
        }
    }
}

static struct run_label label_undo(void *context, struct arena *arena) {
    const struct journal_request *request = context;
    return (struct run_label){.kind = request->redo ? RUN_REDO : RUN_UNDO,
                              .id = request->undo_id.text,
                              .command = request->redo ? "permwrap undo --redo" : "permwrap undo",
                              .targets = selection_targets(&request->selection, arena)};
}

/* A run that has just been killed, or has just written a file, has recorded that a moment later. */
static void await_results(struct journal_request *request) {
    const long deadline = now_ms() + LIVE_WAIT_MS;
    for (size_t i = 0; i < request->selection.count; i++) {
        struct stored_run *run = &request->selection.runs[i];
        enum run_role role = request->selection.roles[i];
        while (role != ROLE_UNUSED && role != ROLE_BYSTANDER && run->is_live && now_ms() < deadline) {
            usleep(LIVE_POLL_US);
            store_refresh(run, &request->arena);
        }
    }
}

static void rehearse(struct history *history, const struct undo_request *undo) {
    struct change *changes = NULL;
    undo_rehearse(history, undo);
    size_t count = changes_list(history, &(struct path_filter){0}, &changes);
    struct listing listing = {.history = history,
                              .filter = &undo->filter,
                              .changes = changes,
                              .words = TO_DO,
                              .count_words = COUNTS_TO_DO};
    for (size_t i = 0; i < count; i++) {
        if (changes[i].node->acts) {
            changes[listing.count++] = changes[i];
        }
    }
    listing_print(&listing);
}

static void print_runs(const struct history *history) {
    const struct selection *selection = history->selection;
    struct arena arena = {0};
    bool *has_changes = arena_alloc(&arena, selection->count * sizeof(bool));
    size_t count = 0;
    for (const struct file_node *node = history->nodes; node; node = node->next) {
        if (node->acts && node->run && node->run->kind == RUN_COMMAND &&
            !has_changes[node->run - selection->runs]) {
            has_changes[node->run - selection->runs] = true;
            count++;
        }
    }
    for (size_t i = 0; i < selection->count && count <= MOST_RUNS; i++) {
        if (has_changes[i]) {
            listing_print_run(&selection->runs[i], "");
        }
    }
    if (count > MOST_RUNS) {
        printf("%zu runs\n", count);
    }
    arena_free(&arena);
}

static bool is_any_left(const struct history *history) {
    const struct file_node *node = history->nodes;
    while (node && !node->obstacle && (node->acts || !node_change(node))) {
        node = node->next;
    }
    return node;
}

/* Returns whether anything was done. */
static bool perform(struct journal_request *request, struct history *history,
                    const struct undo_request *undo) {
    /* The journal's thread uses these for as long as the process lives. */
    static struct arena lasting;
    struct journal *journal =
        journal_new(&lasting, &request->places, &request->settings, label_undo, request);
    progress.due_ms = now_ms() + QUIET_MS;
    const struct undo_result result = undo_perform(history, undo, journal);
    bool is_complete = !is_any_left(history);
    /* Even if the user has put everything back already, the next undo is to go on to an earlier run. */
    if (is_complete && undo->filter.count == 0 && result.has_history) {
        journal_open(journal);
    }
    journal_close(journal, is_complete ? RUN_COMPLETE : 0);
    fputs(progress.is_shown ? "\r\033[K" : "", stderr);

    struct text text = {0};
    bool has_acted = counts_describe(&text, &result.done, DONE);
    if (has_acted) {
        print_runs(history);
        printf("%s: %s%s\n", request->redo ? "Redone" : "Undone", text.data,
               request->redo ? "" : ". `permwrap undo --redo` takes this back.");
    }
    fflush(stdout);
    if (result.has_lost) {
        report("some of what was replaced could not be kept, so --redo will not bring it back");
    }
    text_free(&text);
    return has_acted;
}

static int undo_selected(struct journal_request *request, bool is_rehearsal, bool force) {
    const struct undo_request undo = {request->filter, force, show_progress};
    struct history history;
    await_results(request);
    history_init(&history, &request->selection);
    history_replay(&history);
    bool is_whole = request_report_gaps(&history);
    if (history.damaged && !force) {
        report("nothing was changed; --force undoes the part that can be read");
        history_free(&history);
        return STATUS_LEFT;
    }
    bool has_acted = true;
    if (is_rehearsal) {
        rehearse(&history, &undo);
        fflush(stdout);
    } else {
        has_acted = perform(request, &history, &undo);
    }
    bool is_left = obstacles_report(&history, is_rehearsal, force);
    if (!has_acted && !is_left) {
        report("nothing to do: %s", history.root->slots.count == 0 ? request_explain_nothing(request)
                                                                   : "the files are already as they were");
    }
    history_free(&history);
    return is_left || !is_whole ? STATUS_LEFT : 0;
}

static int run_undo(struct journal_request *request, bool is_rehearsal, bool force, char **operands,
                    struct error *error) {
    int result = request_prepare(request, operands, error);
    if (result < 0 || (result = run_id_make(&request->undo_id, error)) < 0) {
        return result;
    }
    signal(SIGXFSZ, SIG_IGN);
    /* It is held until the process ends. A project that has no journal has nothing to lock. */
    store_lock(store_project_folder(&request->arena, &request->places), true);
    if ((result = request_select(request, NULL, error)) == 0) {
        report("nothing to do: %s", request_explain_nothing(request));
    }
    return result <= 0 ? result : undo_selected(request, is_rehearsal, force);
}

int command_undo(int argc, char **argv) {
    struct journal_request request = {0};
    bool is_rehearsal = false;
    bool force = false;
    const struct own_option own[] = {
        {"since", .value = &request.since}, {"session", .flag = &request.session},
        {"redo", .flag = &request.redo},    {"dry-run", 'n', .flag = &is_rehearsal},
        {"force", .flag = &force},          {0}};
    struct error error;
    int status = options_parse(&request.options, own, OPERANDS_ANYWHERE, argc, argv, &error);
    if (status >= 0 && request.options.help) {
        fputs(HELP, stdout);
        return 0;
    }
    status = status < 0 ? status : run_undo(&request, is_rehearsal, force, argv + status, &error);
    request_free(&request);
    return status < 0 ? exit_status(status, &error) : status;
}
