#include "supervisor/audit/show/terminal.h"
#include "supervisor/terminal/style.h"

#include <stdio.h>
#include <string.h>

static const char *const TONE_STYLES[TONES] = {NULL, STYLE_DIM, STYLE_YELLOW, STYLE_CYAN,
                                               STYLE_BOLD ";" STYLE_RED};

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

void terminal_print_trees(const struct run_tree *runs, const char *show_cwd_unless) {
    struct arena arena = {0};
    struct text margin = {0};
    for (const struct run_tree *run = runs; run; run = run->next) {
        style_print(STYLE_BOLD, "run ", run->id, "");
        printf("  %s  ", style_time(&arena, run->root.label.time_ms, true));
        style_print(run->failed ? STYLE_RED : NULL, "", run->outcome, "");
        style_print(STYLE_DIM, "  in ", strcmp(run->cwd, show_cwd_unless) == 0 ? "" : run->cwd, "");
        printf("\n$ ");
        print_label(&run->root.label);
        print_children(&run->root, &margin);
        if (run->changes) {
            printf("files: %s", run->changes);
            style_print(STYLE_DIM, "  (permwrap changes ", run->id, ")");
            putchar('\n');
        }
        if (run->left_out > 0) {
            printf("… and %zu more: permwrap audit --run %s\n", run->left_out, run->id);
        }
        fputs(run->next ? "\n" : "", stdout);
        arena_reset(&arena);
    }
    text_free(&margin);
    arena_free(&arena);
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
