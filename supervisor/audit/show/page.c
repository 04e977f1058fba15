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

static const char *const TONE_NAMES[TONES] = {"probe", "plain", "parsed", "external", "asked", "refused"};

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
    enum tone tone = TONE_PLAIN;
    for (const struct run_finding *finding = run->findings.first; finding; finding = finding->next) {
        tone = finding->label.tone > tone ? finding->label.tone : tone;
    }
    for (enum tone other = TONE_EXTERNAL; !run->session && other < TONES; other++) {
        tone = run->matches[other] > 0 ? other : tone;
    }
    return tone;
}

static void put_classes(FILE *out, const struct run_tree *run) {
    fprintf(out, "%s%s", TONE_NAMES[worst_tone(run)], run->changes ? " changed" : "");
}

static void put_finding(FILE *out, const char *class, const struct label *label) {
    fprintf(out, "<span class=\"finding %s\">", class);
    put_label(out, label);
    fputs("</span>", out);
}

/* The line of a run in a session, and below it what came of the run. */
static void put_brief(FILE *out, struct arena *arena, const struct run_tree *run, const char *agent) {
    put_element(out, "<span class=line><time>", style_time(arena, run->root.label.time_ms, false), "</time>");
    if (run->role == SESSION_AGENT) {
        put_element(out, "<span class=what>", agent, " itself, with its file tools");
    } else {
        fputs("<span class=what>", out);
        put_label(out, &run->root.label);
    }
    fputs(run->role == SESSION_HELPER ? " <span class=note>not the model's command</span></span>" : "</span>",
          out);
    put_element(out, run->failed ? "<span class=\"outcome failed\">" : "<span class=outcome>", run->outcome,
                "</span>");
    put_element(out, "<span class=outcome>", run->id, "</span>");
    fputs("</span>", out);
    if (run->changes) {
        put_finding(out, "changed", &(struct label){TONE_PLAIN, "files", run->changes, "", 0});
    }
    for (const struct run_finding *finding = run->findings.first; finding; finding = finding->next) {
        put_finding(out, TONE_NAMES[finding->label.tone], &finding->label);
    }
    if (run->findings.left_out > 0) {
        fprintf(out, "<span class=\"finding note\">… and %zu more</span>", run->findings.left_out);
    }
}

static void put_heading(FILE *out, struct arena *arena, const struct run_tree *run) {
    fputs("<span class=row>", out);
    put_label(out, &run->root.label);
    fputs("</span><span class=facts>", out);
    put_element(out, "<span>", style_time(arena, run->root.label.time_ms, true), "</span> ");
    put_element(out, run->failed ? "<span class=failed>" : "<span>", run->outcome, "</span> ");
    if (run->changes) {
        put_element(out, "<span>files: ", run->changes, "</span> ");
    }
    put_element(out, "<span>", counted(arena, run->matches[TONE_PROBE], "harmless probe"), "</span> ");
    put_element(out, "<span>run ", run->id, "</span> ");
    put_element(out, "<span>", run->cwd, "</span>");
    fputs("</span>", out);
}

static void put_run(FILE *out, struct arena *arena, const struct run_tree *run, const char *agent) {
    put_element(out, "<details id=\"run-", run->id[0] ? run->id : "-", "\" class=\"run ");
    put_classes(out, run);
    fputs(run->session ? "\"><summary>" : "\" open><summary>", out);
    if (run->session) {
        put_brief(out, arena, run, agent);
    } else {
        put_heading(out, arena, run);
    }
    fputs("</summary>\n", out);
    put_children(out, &run->root, run->root.label.time_ms);
    if (run->left_out > 0) {
        fprintf(out, "<p class=note>… and %zu more records that are not in this page</p>\n", run->left_out);
    }
    if (run->folded_probes > 0) {
        fprintf(out, "<p class=\"note probe\">… and %zu more probes</p>\n", run->folded_probes);
    }
    fputs("</details>\n", out);
}

static void put_totals(FILE *out, const struct run_group *group) {
    put_element(out, "", group->totals, "");
    put_element(out, ", <b class=\"refused tag\">", group->refused, "</b>");
}

static void put_session(FILE *out, struct arena *arena, const struct run_group *group) {
    put_element(out, "<section id=\"session-", group->session, "\">");
    put_element(out, "<h2>", group->agent, " <small>");
    put_totals(out, group);
    fputs("</small></h2><div class=facts>", out);
    put_element(out, "<span>", style_time(arena, group->start_ms, true), " to ");
    put_element(out, "", style_time(arena, group->end_ms, true), "</span> ");
    put_element(out, "<span>session ", group->session, "</span> ");
    put_element(out, "<span>", group->cwd, "</span> ");
    put_element(out, "<span>", counted(arena, group->probes, "harmless probe"), "</span>");
    fputs("</div>\n", out);
    for (const struct run_tree *run = group->runs; run; run = run->next) {
        if (!run_is_folded(run)) {
            put_run(out, arena, run, group->agent);
        }
    }
    put_element(out, "<details class=folded><summary>", group->helpers, "</summary>\n");
    for (const struct run_tree *run = group->runs; run; run = run->next) {
        if (run_is_folded(run)) {
            put_run(out, arena, run, group->agent);
        }
    }
    fputs(group->helpers[0] ? "</details></section>\n" : "</section>\n", out);
}

static void put_overview(FILE *out, struct arena *arena, const struct run_group *groups) {
    fputs("<table id=sessions>\n", out);
    for (const struct run_group *group = groups; group; group = group->next) {
        if (group->session) {
            put_element(out, "<tr><td><time>", style_time(arena, group->start_ms, true), "</time>");
            put_element(out, "<td><a href=\"#session-", group->session, "\">");
            put_element(out, "", group->agent, "</a><td>");
            put_totals(out, group);
            put_element(out, "<td>", group->changes ? group->changes : "no changes on record", "\n");
            put_element(out, "<br>hosts: ", group->hosts, "\n");
        }
    }
    fputs("</table>\n", out);
}

enum { LANES = 8 };
static const double LEAST_WIDTH = 0.6; /* of a bar, in percent */

struct timeline {
    int64_t first;
    double scale;
    double free_from[LANES];
};

/* A run takes the first lane that is free at its start, so that runs at the same time do not hide each other.
 */
static void put_bar(FILE *out, struct timeline *timeline, const struct run_tree *run) {
    double *free_from = timeline->free_from;
    const double left = (double)(run->root.label.time_ms - timeline->first) * timeline->scale;
    const double width = (double)(run_end_ms(run) - run->root.label.time_ms) * timeline->scale + LEAST_WIDTH;
    size_t lane = 0;
    for (size_t i = 1; i < LANES && free_from[lane] > left; i++) {
        lane = free_from[i] < free_from[lane] ? i : lane;
    }
    free_from[lane] = left + width;
    put_element(out, "<a href=\"#run-", run->id[0] ? run->id : "-", "\" class=\"");
    put_classes(out, run);
    fprintf(out, "\" style=\"grid-row:%zu;margin-left:%.2f%%;width:%.2f%%\"", lane + 1, left, width);
    put_element(out, " title=\"", run->root.label.text, "\"");
    fputs("></a>\n", out);
}

static void put_timeline(FILE *out, struct arena *arena, const struct run_group *groups) {
    int64_t first = INT64_MAX;
    int64_t last = INT64_MIN;
    for (const struct run_group *group = groups; group; group = group->next) {
        first = group->start_ms < first ? group->start_ms : first;
        last = group->end_ms > last ? group->end_ms : last;
    }
    struct timeline timeline = {first, .scale = (100 - LEAST_WIDTH) / (double)(last - first + 1)};
    fputs("<nav id=timeline aria-label=Timeline>\n", out);
    for (const struct run_group *group = groups; group; group = group->next) {
        for (const struct run_tree *run = group->runs; run; run = run->next) {
            if (!run_is_folded(run)) {
                put_bar(out, &timeline, run);
            }
        }
    }
    fprintf(out, "</nav>\n<div class=axis><span>%s</span><span>%s %s</span></div>\n",
            style_time(arena, first, true), style_time(arena, last, true),
            localtime(&(time_t){last / 1000})->tm_zone);
}

/* `count` is of runs. */
static void put_checkbox(FILE *out, const char *class, const char *name, size_t count) {
    fprintf(out, "<label class=%s><input type=checkbox value=%s> %s <b title=runs>%zu</b></label>\n", class,
            class, name, count);
}

static void put_filters(FILE *out, const struct run_group *groups) {
    static const char *const names[TONES] = {"probes",        "programs", "shell text",
                                             "outside paths", "asks",     "refusals"};
    size_t counts[TONES] = {0};
    size_t changed = 0;
    for (const struct run_group *group = groups; group; group = group->next) {
        for (const struct run_tree *run = group->runs; run; run = run->next) {
            changed += run->changes != NULL;
            for (int tone = 0; tone < TONES; tone++) {
                counts[tone] += run->matches[tone] > 0;
            }
        }
    }
    fputs("<form id=filters><input type=search id=search placeholder=\"Filter by command, path or run\" "
          "aria-label=Filter>\n<span class=note>Runs with</span>\n",
          out);
    put_checkbox(out, "changed", "changed files", changed);
    for (int tone = TONES - 1; tone >= 0; tone--) {
        put_checkbox(out, TONE_NAMES[tone], names[tone], counts[tone]);
    }
    fputs("<output id=shown></output></form>\n", out);
}

void page_write(FILE *out, const struct run_group *groups, const char *title) {
    fprintf(
        out,
        "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
        "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'; "
        "script-src 'unsafe-inline'\">\n<meta name=viewport content=\"width=device-width\">\n"
        "<title>permwrap audit</title>\n<style>\n%s</style>\n<h1>permwrap audit",
        PAGE_STYLE);
    put_element(out, " <small>", title, "</small>");
    fputs("</h1>\n", out);
    if (!groups) {
        fputs("<p>No runs.</p>\n", out);
        return;
    }
    struct arena arena = {0};
    put_overview(out, &arena, groups);
    put_timeline(out, &arena, groups);
    put_filters(out, groups);
    for (const struct run_group *group = groups; group; group = group->next) {
        if (group->session) {
            put_session(out, &arena, group);
        } else {
            put_run(out, &arena, group->runs, group->agent);
        }
        arena_reset(&arena);
    }
    fprintf(out, "<script type=module>\n%s</script>\n", PAGE_SCRIPT);
    arena_free(&arena);
}
