#include "supervisor/audit/show/terminal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char BOLD[] = "1";
static const char DIM[] = "2";
static const char *const TONE_STYLES[TONES] = {NULL, DIM, "33", "36", "1;31"};

static bool has_colour(void) {
    static int known = -1;
    if (known < 0) {
        const char *off = getenv("NO_COLOR");
        const char *terminal = getenv("TERM");
        known = isatty(STDOUT_FILENO) && !(off && off[0]) && !(same_text(terminal, "dumb"));
    }
    return known;
}

static void print_styled(const char *style, const char *before, const char *text, const char *after) {
    if (text[0] && style && has_colour()) {
        printf("\033[%sm%s%s%s\033[0m", style, before, text, after);
    } else if (text[0]) {
        printf("%s%s%s", before, text, after);
    }
}

void terminal_print_heading(const char *text) {
    print_styled(BOLD, "", text, "");
    putchar('\n');
}

static void print_label(const struct label *label) {
    print_styled(TONE_STYLES[label->tone], "[", label->tag, "] ");
    print_styled(TONE_STYLES[label->tone], "", label->text, "");
    print_styled(DIM, "  (", label->note, ")");
    putchar('\n');
}

static void print_children(const struct tree_node *parent, struct text *margin) {
    const size_t length = margin->length;
    for (const struct tree_node *node = parent->first_child; node; node = node->next) {
        print_styled(DIM, text_string(margin), node->next ? "├─ " : "└─ ", "");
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
        print_styled(BOLD, "run ", run->id, "");
        printf("  %s  ", label_time(&arena, run->root.label.time_ms, true));
        print_styled(run->failed ? "31" : NULL, "", run->outcome, "");
        print_styled(DIM, "  in ", strcmp(run->cwd, show_cwd_unless) == 0 ? "" : run->cwd, "");
        printf("\n$ ");
        print_label(&run->root.label);
        print_children(&run->root, &margin);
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
    print_styled(DIM, label_time(&arena, label.time_ms, false), " ", text_string(&run));
    fputs(entry->event == EVENT_RUN ? " $ " : "   ", stdout);
    print_label(&label);
    text_free(&run);
    arena_free(&arena);
}

/* cJSON has escaped the controls below 0x20, but not DEL and those from U+0080 to U+009F. */
void terminal_print_json_text(const char *json) {
    while (*json) {
        size_t length = strcspn(json, "\x7f\xc2");
        fwrite(json, 1, length, stdout);
        json += length;
        unsigned char next = *json ? (unsigned char)json[1] : 0;
        if (*json == '\x7f') {
            printf("\\u%04x", *json++);
        } else if (next >= 0x80 && next <= 0x9f) {
            printf("\\u%04x", next);
            json += 2;
        } else if (*json) {
            putchar(*json++);
        }
    }
    putchar('\n');
}

void terminal_print_json(const struct log_entry *entry, void *unused) {
    (void)unused;
    char *json = cJSON_PrintUnformatted(entry->json);
    terminal_print_json_text(json ? json : "");
    cJSON_free(json);
}
