#include "supervisor/audit/show/page.h"
#include "supervisor/terminal/style.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

/* build.cmake puts this folder on the assembler's search path. */
#define EMBED(name, file)                                                                                    \
    __asm__(".pushsection .rodata." #name ",\"a\"\n" #name ": .incbin \"" file "\"\n.byte 0\n.popsection");  \
    extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(PAGE_STYLE, "page.css");
EMBED(PAGE_SCRIPT, "page.js");

static const char *const TONE_NAMES[TONES] = {"plain", "parsed", "external", "asked", "refused"};

/* Logged text goes into the page through here alone. */
static void put_element(FILE *out, const char *open, const char *text, const char *close) {
    if (!text[0]) {
        return;
    }
    fputs(open, out);
    while (*text) {
        size_t length = strcspn(text, "<>&\"'");
        fwrite(text, 1, length, out);
        text += length;
        if (*text) {
            fprintf(out, "&#%d;", *text++);
        }
    }
    fputs(close, out);
}

static void put_label(FILE *out, const struct label *label) {
    put_element(out, "<b class=tag>", label->tag, "</b> ");
    put_element(out, "<code>", label->text, "</code>");
    put_element(out, " <span class=note>", label->note, "</span>");
}

static void put_children(FILE *out, const struct tree_node *parent, int64_t start_ms) {
    if (!parent->first_child) {
        return;
    }
    fputs("<ul>\n", out);
    for (const struct tree_node *node = parent->first_child; node; node = node->next) {
        fprintf(out, "<li class=%s><div class=row><span class=at>+%.3f s</span>",
                TONE_NAMES[node->label.tone], (double)(node->label.time_ms - start_ms) / 1000);
        put_label(out, &node->label);
        fputs("</div>", out);
        put_children(out, node, start_ms);
        fputs("</li>\n", out);
    }
    fputs("</ul>\n", out);
}

static enum tone worst_tone(const struct run_tree *run) {
    enum tone tone = TONE_REFUSED;
    while (tone > TONE_PARSED && run->matches[tone] == 0) {
        tone--;
    }
    return tone == TONE_PARSED ? TONE_PLAIN : tone;
}

static void put_run(FILE *out, struct arena *arena, const struct run_tree *run, size_t number) {
    fprintf(out, "<details open id=run%zu class=\"run %s\"><summary><span class=row>", number,
            TONE_NAMES[worst_tone(run)]);
    put_label(out, &run->root.label);
    fputs("</span><span class=facts>", out);
    put_element(out, "<span>", style_time(arena, run->root.label.time_ms, true), "</span> ");
    put_element(out, run->failed ? "<span class=failed>" : "<span>", run->outcome, "</span> ");
    if (run->changes) {
        put_element(out, "<span>files: ", run->changes, "</span> ");
    }
    put_element(out, "<span>run ", run->id, "</span> ");
    put_element(out, "<span>", run->cwd, "</span>");
    fputs("</span></summary>\n", out);
    put_children(out, &run->root, run->root.label.time_ms);
    if (run->left_out > 0) {
        fprintf(out, "<p class=note>… and %zu more records that are not in this page</p>\n", run->left_out);
    }
    fputs("</details>\n", out);
}

static int64_t end_of(const struct run_tree *run) {
    return run->end_ms > run->root.label.time_ms ? run->end_ms : run->root.label.time_ms;
}

/* A run takes the first lane that is free at its start, so that runs at the same time do not hide each other.
 */
static void put_timeline(FILE *out, struct arena *arena, const struct run_tree *runs) {
    enum { LANES = 8 };
    const double least_width = 0.6;
    int64_t first = INT64_MAX;
    int64_t last = INT64_MIN;
    for (const struct run_tree *run = runs; run; run = run->next) {
        first = run->root.label.time_ms < first ? run->root.label.time_ms : first;
        last = end_of(run) > last ? end_of(run) : last;
    }
    const double scale = (100 - least_width) / (double)(last - first + 1);
    double free_from[LANES] = {0};
    size_t number = 0;
    fputs("<nav id=timeline aria-label=Timeline>\n", out);
    for (const struct run_tree *run = runs; run; run = run->next) {
        const double left = (double)(run->root.label.time_ms - first) * scale;
        const double width = (double)(end_of(run) - run->root.label.time_ms) * scale + least_width;
        size_t lane = 0;
        for (size_t i = 1; i < LANES && free_from[lane] > left; i++) {
            lane = free_from[i] < free_from[lane] ? i : lane;
        }
        free_from[lane] = left + width;
        fprintf(out, "<a href=#run%zu class=%s style=\"grid-row:%zu;margin-left:%.2f%%;width:%.2f%%\"",
                number++, TONE_NAMES[worst_tone(run)], lane + 1, left, width);
        put_element(out, " title=\"", run->root.label.text, "\"");
        fputs("></a>\n", out);
    }
    fprintf(out, "</nav>\n<div class=axis><span>%s</span><span>%s %s</span></div>\n",
            style_time(arena, first, true), style_time(arena, last, true),
            localtime(&(time_t){last / 1000})->tm_zone);
}

static void put_filters(FILE *out, const struct run_tree *runs) {
    static const char *const names[TONES] = {"Programs", "Parsed", "External", "Asked", "Refused"};
    fputs("<form id=filters><input type=search id=search placeholder=\"Filter by command, path or run\" "
          "aria-label=Filter>\n",
          out);
    for (int tone = TONES - 1; tone >= 0; tone--) {
        size_t count = 0;
        for (const struct run_tree *run = runs; run; run = run->next) {
            count += run->matches[tone];
        }
        fprintf(out, "<label class=%s><input type=checkbox value=%s> %s <b>%zu</b></label>\n",
                TONE_NAMES[tone], TONE_NAMES[tone], names[tone], count);
    }
    fputs("<output id=shown></output></form>\n", out);
}

void page_write(FILE *out, const struct run_tree *runs, const char *title) {
    fprintf(
        out,
        "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
        "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'; "
        "script-src 'unsafe-inline'\">\n<meta name=viewport content=\"width=device-width\">\n"
        "<title>permwrap audit</title>\n<style>\n%s</style>\n<h1>permwrap audit",
        PAGE_STYLE);
    put_element(out, " <small>", title, "</small>");
    fputs("</h1>\n", out);
    if (!runs) {
        fputs("<p>No runs.</p>\n", out);
        return;
    }
    struct arena arena = {0};
    put_timeline(out, &arena, runs);
    put_filters(out, runs);
    size_t number = 0;
    for (const struct run_tree *run = runs; run; run = run->next) {
        put_run(out, &arena, run, number++);
    }
    fprintf(out, "<script type=module>\n%s</script>\n", PAGE_SCRIPT);
    arena_free(&arena);
}
