#include "supervisor/audit/show/terminal.h"
#include "supervisor/terminal/style.h"

#include <stdio.h>
#include <string.h>

enum { SHORT_ID = 6, COMMAND_WIDTH = 100 };

static const char *const TONE_STYLES[TONES] = {[TONE_PROBE] = STYLE_DIM,
                                               [TONE_PARSED] = STYLE_DIM,
                                               [TONE_EXTERNAL] = STYLE_YELLOW,
                                               [TONE_ASKED] = STYLE_CYAN,
                                               [TONE_REFUSED] = (STYLE_BOLD ";" STYLE_RED)};

void terminal_print_heading(const char *text) {
    style_print(STYLE_BOLD, "", text, "");
    putchar('\n');
}

static void print_label(const struct label *label) {
    style_print(TONE_STYLES[label->tone], "[", label->tag, "] ");
    style_print(TONE_STYLES[label->tone], "", label->text, "");
    style_print(STYLE_DIM, "  (", label->note, ")");
    putchar('\n');
}

static void print_children(const struct tree_node *parent, struct text *margin) {
    const size_t length = margin->length;
    for (const struct tree_node *node = parent->first_child; node; node = node->next) {
        style_print(STYLE_DIM, text_string(margin), node->next ? "├─ " : "└─ ", "");
        print_label(&node->label);
        text_add(margin, node->next ? "│  " : "   ");
        print_children(node, margin);
        margin->data[margin->length = length] = '\0';
    }
}

static void print_tree(const struct run_tree *run, const char *show_cwd_unless) {
    struct arena arena = {0};
    struct text margin = {0};
    style_print(STYLE_BOLD, "run ", run->id, "");
    printf("  %s", style_time(&arena, run->root.label.time_ms, true));
    style_print(run->failed ? STYLE_RED : NULL, "  ", run->outcome, "");
    style_print(STYLE_DIM, "  in ", strcmp(run->cwd, show_cwd_unless) == 0 ? "" : run->cwd, "");
    printf("\n$ ");
    print_label(&run->root.label);
    print_children(&run->root, &margin);
    if (run->changes) {
        printf("files: %s", run->changes);
        style_print(STYLE_DIM, "  (permwrap changes ", run->id, ")");
        putchar('\n');
    }
    if (run->folded_probes > 0) {
        style_print(STYLE_DIM, "",
                    arena_printf(&arena, "folded: %s  (permwrap audit --run %s)",
                                 counted(&arena, run->folded_probes, "harmless probe"), run->id),
                    "");
        putchar('\n');
    }
    if (run->left_out > 0) {
        printf("… and %zu more: permwrap audit --run %s\n", run->left_out, run->id);
    }
    text_free(&margin);
    arena_free(&arena);
}

static void print_finding(struct arena *arena, const struct label *label) {
    printf("%22s", "");
    style_print(TONE_STYLES[label->tone], "", arena_printf(arena, "%-9s", label->tag), label->text);
    style_print(STYLE_DIM, "  (", label->note, ")");
    putchar('\n');
}

static void print_session_run(struct arena *arena, const struct run_tree *run, const char *agent) {
    const struct label *label = &run->root.label;
    const size_t length = text_fit(label->text, COMMAND_WIDTH);
    style_print(STYLE_DIM, "  ",
                arena_printf(arena, "%s  %-*.*s", style_time(arena, label->time_ms, false), SHORT_ID,
                             (int)text_fit(run->id, SHORT_ID), run->id),
                "  ");
    if (run->role == SESSION_AGENT) {
        printf("%s itself, with its file tools", agent);
    } else {
        printf("%s%.*s%s", run->role == SESSION_TOOL ? "" : "$ ", (int)length, label->text,
               label->text[length] ? "…" : "");
    }
    style_print(STYLE_DIM, "  (", run->role == SESSION_HELPER ? "not the model's command" : label->note, ")");
    style_print(run->failed ? STYLE_BOLD : STYLE_DIM, "  ", run->failed || !run->end_ms ? run->outcome : "",
                "");
    putchar('\n');
    if (run->changes) {
        print_finding(arena, &(struct label){TONE_PLAIN, "files", run->changes, "", 0});
    }
    for (const struct run_finding *finding = run->findings.first; finding; finding = finding->next) {
        print_finding(arena, &finding->label);
    }
    if (run->findings.left_out > 0) {
        printf("%22s… and %zu more: permwrap audit --run %s\n", "", run->findings.left_out, run->id);
    }
}

static void print_session_heading(struct arena *arena, const struct run_group *group, const char *usual_cwd) {
    const char *start = style_time(arena, group->start_ms, true);
    const char *end = style_time(arena, group->end_ms, true);
    const size_t date = strcspn(start, " ") + 1;
    style_print(STYLE_BOLD, "", arena_printf(arena, "%s, session %s", group->agent, group->session), "");
    printf("  %s to %s", start, strncmp(start, end, date) == 0 ? end + date : end);
    style_print(STYLE_DIM, "  in ", strcmp(group->cwd, usual_cwd) == 0 ? "" : group->cwd, "");
    printf("\n%s%s", group->totals, group->refused[0] ? ", " : "");
    style_print(TONE_STYLES[TONE_REFUSED], "", group->refused, "");
    putchar('\n');
    if (group->changes) {
        printf("files: %s\n", group->changes);
    }
    style_print(NULL, "hosts: ", group->hosts, "\n");
}

static void print_folded(const char *what, const char *option, const struct run_group *group) {
    if (what[0]) {
        struct arena arena = {0};
        style_print(STYLE_DIM, "  folded: ", what,
                    arena_printf(&arena, "  (permwrap audit --session %s%s)", group->session, option));
        putchar('\n');
        arena_free(&arena);
    }
}

static void print_session(const struct run_group *group, const char *usual_cwd, size_t recent) {
    struct arena arena = {0};
    size_t remaining = group->commands;
    size_t skipped = 0;
    print_session_heading(&arena, group, usual_cwd);
    for (const struct run_tree *run = group->runs; run; run = run->next) {
        const bool is_command = run->role == SESSION_COMMAND;
        const bool is_recent = is_command && remaining-- <= recent;
        if (is_recent || run_is_eventful(run)) {
            print_session_run(&arena, run, group->agent);
        } else {
            skipped += is_command;
        }
        arena_reset(&arena);
    }
    if (skipped > 0) {
        print_folded(
            arena_printf(&arena, "%s that changed nothing", counted(&arena, skipped, "earlier command")), "",
            group);
    }
    print_folded(arena_printf(&arena, "%s%s%s", group->helpers,
                              group->helpers[0] && group->probes ? ", " : "",
                              counted(&arena, group->probes, "harmless probe")),
                 " --tree", group);
    arena_free(&arena);
}

void terminal_print_groups(const struct run_group *groups, const char *show_cwd_unless, size_t recent) {
    for (const struct run_group *group = groups; group; group = group->next) {
        if (group->session) {
            print_session(group, show_cwd_unless, recent);
        } else {
            print_tree(group->runs, show_cwd_unless);
        }
        fputs(group->next ? "\n" : "", stdout);
    }
}

void terminal_print_entry(const struct log_entry *entry, void *unused) {
    (void)unused;
    struct arena arena = {0};
    struct text run = {0};
    const struct label label = label_of(&arena, entry, SIZE_MAX);
    text_add_visible(&run, entry->run);
    style_print(STYLE_DIM, style_time(&arena, label.time_ms, false), " ", text_string(&run));
    fputs(entry->event == EVENT_RUN ? " $ " : "   ", stdout);
    print_label(&label);
    text_free(&run);
    arena_free(&arena);
}

void terminal_print_json(const struct log_entry *entry, void *unused) {
    (void)unused;
    char *json = cJSON_PrintUnformatted(entry->json);
    style_print_json(json ? json : "");
    cJSON_free(json);
}
