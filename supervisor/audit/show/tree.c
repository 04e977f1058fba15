#include "supervisor/audit/show/tree.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "policy/base/json.h"
#include "policy/base/path.h"
#include "policy/base/table.h"
#include "policy/shell/script.h"

enum { MAX_DEPTH = 40, UNSHOWN_SLOTS = 1 << 14 };

/*
 * A process that is left out of the tree. Its record is read again if it turns out to be an ancestor of one
 * that is shown.
 */
struct hidden_process {
    const struct run_tree *run;
    long pid;
    long ppid;
    struct line execs[4]; /* the first three and the latest */
    size_t count;
};

struct builder {
    struct arena *arena;
    struct log_query *query;
    const struct tree_limits *limits;
    struct run_tree **end;
    struct table runs;
    struct table programs;         /* "run pid" to the node of the program that the process now runs */
    struct hidden_process *hidden; /* by pid; a newer process takes the slot */
};

static const char *visible(struct builder *builder, const char *raw) {
    struct text text = {0};
    text_add_visible(&text, raw ? raw : "");
    const char *kept = arena_strdup(builder->arena, text_string(&text));
    text_free(&text);
    return kept;
}

static struct run_tree *run_of(struct builder *builder, const struct log_entry *entry) {
    struct table_entry *slot = table_put(&builder->runs, builder->arena, entry->run);
    if (!slot->value) {
        struct run_tree *run = slot->value = arena_alloc(builder->arena, sizeof *run);
        run->id = visible(builder, entry->run);
        run->cwd = visible(builder, entry->names_project ? entry->project : "");
        run->root.label =
            (struct label){TONE_PLAIN, "", "", "its start is no longer in the log", entry_time_ms(entry)};
        run->session = entry->session[0] ? visible(builder, entry->session) : NULL;
        run->agent = visible(builder, json_text(entry->json, "agent"));
        run->role = entry->role;
        run->program = "";
        run->outcome = run->role == SESSION_TOOL ? "" : "no exit recorded";
        *builder->end = run;
        builder->end = &run->next;
    }
    return slot->value;
}

static struct table_entry *program_slot(struct builder *builder, const struct run_tree *run, long pid,
                                        bool add) {
    char key[64];
    snprintf(key, sizeof key, "%p %ld", (const void *)run, pid);
    return add ? table_put(&builder->programs, builder->arena, key) : table_find(&builder->programs, key);
}

static bool starts_program(const struct log_entry *entry) {
    return entry->event == EVENT_EXEC && !entry_is_refusal(entry) && json_count(entry->json, "pid");
}

static void attach(struct builder *builder, struct run_tree *run, const struct log_entry *entry, int depth);

static void attach_again(struct builder *builder, struct run_tree *run, struct line line, int depth) {
    char *buffer = must_realloc(NULL, line.length);
    struct log_entry entry;
    line = lines_reread(&builder->query->lines, line, buffer);
    if (entry_peek(&entry, &line) && entry_load(&entry)) {
        attach(builder, run, &entry, depth);
        run->left_out -= filter_matches(&builder->query->filter, &entry);
    }
    entry_release(&entry);
    free(buffer);
}

static void remember_hidden(struct builder *builder, const struct run_tree *run, struct line line, long pid,
                            long ppid) {
    struct hidden_process *hidden = &builder->hidden[pid % UNSHOWN_SLOTS];
    if (hidden->run != run || hidden->pid != pid || hidden->ppid != ppid) {
        *hidden = (struct hidden_process){.run = run, .pid = pid, .ppid = ppid};
    }
    hidden->count += hidden->count < COUNT(hidden->execs);
    hidden->execs[hidden->count - 1] = line;
}

/* The node of a process, or NULL. `depth` counts the descendants that wait for it. */
static struct tree_node *node_of(struct builder *builder, struct run_tree *run, long pid, int depth) {
    struct hidden_process *hidden = &builder->hidden[pid % UNSHOWN_SLOTS];
    if (hidden->run == run && hidden->pid == pid && depth < MAX_DEPTH) {
        hidden->run = NULL;
        for (size_t i = 0; i < hidden->count; i++) {
            attach_again(builder, run, hidden->execs[i], depth + 1);
        }
    }
    const struct table_entry *slot = program_slot(builder, run, pid, false);
    return slot ? slot->value : NULL;
}

/* When a process execs again, the new program is shown as a child of the one before. */
static struct tree_node *parent_of(struct builder *builder, struct run_tree *run,
                                   const struct log_entry *entry, int depth) {
    const long ppid = json_count(entry->json, "ppid");
    struct tree_node *same = node_of(builder, run, json_count(entry->json, "pid"), depth);
    bool reused_pid = same && entry->event == EVENT_EXEC && same->ppid != ppid;
    struct tree_node *parent = same && !reused_pid ? same : node_of(builder, run, ppid, depth);
    return !parent ? &run->root : parent->depth < MAX_DEPTH ? parent : parent->parent;
}

/* The run's heading has the command already, and agents put many lines of their own around it. */
static void shorten_shell(struct builder *builder, struct label *label, const struct log_entry *entry) {
    const char **argv = json_list(builder->arena, entry->json, "argv");
    if (argv[0] && label->tone == TONE_PLAIN && shell_payload(argv)) {
        label->text = arena_printf(builder->arena, "%s -c …", visible(builder, argv[0]));
    }
}

static void attach(struct builder *builder, struct run_tree *run, const struct log_entry *entry, int depth) {
    struct tree_node *parent = parent_of(builder, run, entry, depth);
    struct tree_node *node = arena_alloc(builder->arena, sizeof *node);
    *node = (struct tree_node){.label = label_of(builder->arena, entry, builder->limits->width),
                               .parent = parent,
                               .ppid = json_count(entry->json, "ppid"),
                               .depth = parent->depth + 1};
    if (entry->line.file == run->shell.file && entry->line.offset == run->shell.offset && run->shell.length) {
        shorten_shell(builder, &node->label, entry);
    }
    *(parent->last_child ? &parent->last_child->next : &parent->first_child) = node;
    parent->last_child = node;
    if (starts_program(entry)) {
        program_slot(builder, run, json_count(entry->json, "pid"), true)->value = node;
    }
}

static size_t limit_of(const struct builder *builder, const struct run_tree *run, enum tone tone) {
    const struct tree_limits *limits = builder->limits;
    const size_t limit = run->session ? limits->per_tone_in_session : limits->per_tone;
    return tone == TONE_PROBE && limits->probes < limit ? limits->probes : limit;
}

/* "tool Read: /home/me/a" becomes "tool Read: ~/a", as the path is shown below it. */
static const char *shorten_tool_call(struct builder *builder, const char *text) {
    const char *colon = strstr(text, ": /");
    const char *below = colon ? path_below(colon + 2, builder->limits->findings.home) : NULL;
    return below ? arena_printf(builder->arena, "%.*s: ~/%s", (int)(colon - text), text, below) : text;
}

static void add_start(struct builder *builder, struct run_tree *run, const struct log_entry *entry) {
    const cJSON *argv = cJSON_GetObjectItemCaseSensitive(entry->json, "argv");
    const char *called = cJSON_GetStringValue(cJSON_GetArrayItem(argv, 0));
    run->root.label = label_of(builder->arena, entry, builder->limits->width);
    if (run->role == SESSION_TOOL && builder->query->filter.by_session) {
        run->root.label.text = shorten_tool_call(builder, run->root.label.text);
    }
    run->cwd = visible(builder, json_text(entry->json, "cwd"));
    run->program = called ? visible(builder, path_basename(called)) : "a shell";
    run->awaits_shell = !argv && !builder->limits->wrappers;
}

/* What a confined agent does on an earlier approval is on record where that was given. */
static bool repeats_approval(const struct run_tree *run, const struct log_entry *entry) {
    return run->role == SESSION_AGENT && entry->event == EVENT_FILE &&
           same_text(entry->answer_text, "remembered");
}

static void add_entry(const struct log_entry *entry, void *context) {
    struct builder *builder = context;
    struct run_tree *run = run_of(builder, entry);
    const bool matches = filter_matches(&builder->query->filter, entry);
    const enum tone tone = label_tone(entry);
    run->wanted = run->wanted || matches;
    if (entry->event == EVENT_RUN) {
        add_start(builder, run, entry);
        return;
    }
    if (entry->event == EVENT_EXIT) {
        const struct label label = label_of(builder->arena, entry, builder->limits->width);
        run->outcome =
            arena_printf(builder->arena, "%s%s%s", label.text, label.note[0] ? "; " : "", label.note);
        run->failed = json_count(entry->json, "status") != 0;
        run->end_ms = label.time_ms;
        if (run->findings.counts[FOUND_REFUSED] > 0 && !run->has_started &&
            builder->query->filter.by_session && json_count(entry->json, "status") == STATUS_REFUSED) {
            run->outcome = "not run";
        }
        return;
    }
    run->has_started |= starts_program(entry);
    if (run->awaits_shell && entry->event == EVENT_EXEC) {
        run->awaits_shell = false;
        run->shell = entry->line;
    }
    if (matches && run->session && !repeats_approval(run, entry)) {
        findings_add(&run->findings, builder->arena, entry, &builder->limits->findings);
    }
    if (matches && (tone != TONE_PARSED || builder->limits->parsed)) {
        if (run->matches[tone]++ < limit_of(builder, run, tone)) {
            attach(builder, run, entry, 0);
            return;
        }
        ++*(tone == TONE_PROBE ? &run->folded_probes : &run->left_out);
    }
    if (starts_program(entry)) {
        remember_hidden(builder, run, entry->line, json_count(entry->json, "pid"),
                        json_count(entry->json, "ppid"));
    }
}

/* Past the limit, the programs of a long build only need counting. */
static bool peek_entry(const struct log_entry *entry, void *context) {
    struct builder *builder = context;
    const struct table_entry *slot = table_find(&builder->runs, entry->run);
    struct run_tree *run = slot ? slot->value : NULL;
    long pid = 0;
    long ppid = 0;
    if (!run || run->matches[TONE_PLAIN] < limit_of(builder, run, TONE_PLAIN) ||
        filter_picks_records(&builder->query->filter) || !entry_peek_plain_exec(entry, &pid, &ppid)) {
        return false;
    }
    run->matches[TONE_PLAIN]++;
    run->left_out++;
    remember_hidden(builder, run, entry->line, pid, ppid);
    return true;
}

int64_t run_end_ms(const struct run_tree *run) {
    return run->end_ms > run->root.label.time_ms ? run->end_ms : run->root.label.time_ms;
}

struct run_tree *trees_build(struct arena *arena, struct log_query *query, const struct tree_limits *limits) {
    struct run_tree *first = NULL;
    struct builder builder = {arena, query, limits, &first,
                              .hidden = arena_alloc(arena, UNSHOWN_SLOTS * sizeof(struct hidden_process))};
    query_walk_runs(query, peek_entry, add_entry, &builder);
    for (struct run_tree **link = &first; *link;) {
        if ((*link)->wanted) {
            findings_finish(&(*link)->findings, arena);
            link = &(*link)->next;
        } else {
            *link = (*link)->next;
        }
    }
    return first;
}
