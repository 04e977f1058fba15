#include "supervisor/audit/show/summary.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "policy/base/json.h"
#include "policy/base/path.h"
#include "policy/base/table.h"
#include "supervisor/audit/show/terminal.h"
#include "supervisor/terminal/style.h"

enum { TOP = 10, MAX_KEYS = 8000, KEY_WIDTH = 240 };
enum { COMMANDS, DIRECTORIES, REFUSALS, PROMPTS, PROBES, TALLIES };

static const struct {
    const char *key;
    const char *heading;
} SECTIONS[TALLIES] = {{"commands", "Most used commands"},
                       {"external_directories", "External directories"},
                       {"refusals", "Refusals"},
                       {"prompts", "Prompts"},
                       {"probes", "Harmless probes"}};

/* Each value in the table points to a size_t. */
struct tally {
    struct arena arena;
    struct table counts;
    size_t total;
    bool thinned; /* rare keys were dropped, so counts may be too low */
};

struct summary {
    struct tally tallies[TALLIES];
    struct text key;
    struct table helpers; /* the runs that an agent started for its own purposes */
    struct arena arena;
    size_t records;
    size_t runs;
    size_t failed;
    size_t lost;
};

static size_t count_of(const struct table_entry *entry) {
    return *(const size_t *)entry->value;
}

static int by_count(const void *left, const void *right) {
    const struct table_entry *a = left;
    const struct table_entry *b = right;
    return count_of(a) == count_of(b) ? strcmp(a->key, b->key) : count_of(a) < count_of(b) ? 1 : -1;
}

/* Sorts the slots in place, after which the table is only an array of `count` entries. */
static void rank(struct table *table) {
    for (size_t from = 0, to = 0; from < table->capacity; from++) {
        if (table->slots[from].key) {
            table->slots[to++] = table->slots[from];
        }
    }
    if (table->count > 0) {
        qsort(table->slots, table->count, sizeof *table->slots, by_count);
    }
}

static void increase(struct tally *tally, const char *key, size_t by) {
    struct table_entry *entry = table_put(&tally->counts, &tally->arena, key);
    entry->value = entry->value ? entry->value : arena_alloc(&tally->arena, sizeof(size_t));
    *(size_t *)entry->value += by;
}

static void drop_rare_keys(struct tally *tally) {
    struct tally old = *tally;
    *tally = (struct tally){.total = old.total, .thinned = true};
    rank(&old.counts);
    for (size_t i = 0; i < MAX_KEYS / 8; i++) {
        increase(tally, old.counts.slots[i].key, count_of(&old.counts.slots[i]));
    }
    arena_free(&old.arena);
}

/* Counts what `summary->key` holds, and empties it. */
static void count(struct summary *summary, int which) {
    struct tally *tally = &summary->tallies[which];
    struct text *key = &summary->key;
    if (key->length > KEY_WIDTH) {
        key->length = text_fit(key->data, KEY_WIDTH);
        text_add(key, "…");
    }
    if (tally->counts.count == MAX_KEYS) {
        drop_rare_keys(tally);
    }
    tally->total++;
    increase(tally, text_string(key), 1);
    text_clear(key);
}

static void add_request(struct text *key, const struct log_entry *entry) {
    const char *access = json_text(entry->json, "access");
    if (entry->event == EVENT_EXEC || entry->event == EVENT_COMMAND) {
        entry_add_command(key, entry);
        return;
    }
    /* `ps` opens files of every process in /proc, which would crowd out all other paths. */
    const char *in_proc = path_below(entry->value, "/proc");
    size_t digits = in_proc ? strspn(in_proc, "0123456789") : 0;
    text_addf(key, "%s%s%s%s", access ? access : "", access ? " " : "", digits ? "/proc/PID" : "",
              digits ? in_proc + digits : entry->value);
}

static void add_entry(const struct log_entry *entry, void *context) {
    struct summary *summary = context;
    summary->records++;
    if (entry->names_project && entry->role == SESSION_HELPER) {
        table_add(&summary->helpers, &summary->arena, entry->run);
    }
    summary->runs += entry->event == EVENT_RUN;
    summary->failed += entry->event == EVENT_EXIT && json_count(entry->json, "status");
    summary->lost += (size_t)json_count(entry->json, "lost");
    if (entry->event == EVENT_PROMPT) {
        add_request(&summary->key, entry);
        text_addf(&summary->key, "  (%s)", entry->answer_text ? entry->answer_text : "no answer");
        count(summary, PROMPTS);
    } else if (entry_is_refusal(entry)) {
        add_request(&summary->key, entry);
        count(summary, entry_is_probe(entry) ? PROBES : REFUSALS);
    } else if (entry->event == EVENT_EXEC && table_find(&summary->helpers, entry->run)) {
        summary->tallies[COMMANDS].total++; /* its constant `git status` would head the list */
    } else if (entry->event == EVENT_EXEC) {
        const cJSON *argv = cJSON_GetObjectItemCaseSensitive(entry->json, "argv");
        const char *called = cJSON_GetStringValue(cJSON_GetArrayItem(argv, 0));
        text_add(&summary->key, path_basename(called ? called : entry->value));
        count(summary, COMMANDS);
    }
    if (entry_is_external(entry) && !entry_is_probe(entry)) {
        size_t length = (size_t)(path_basename(entry->value) - entry->value);
        text_add_bytes(&summary->key, entry->value, length > 1 ? length - 1 : length);
        count(summary, DIRECTORIES);
    }
}

static void print_text(const struct summary *summary) {
    const struct tally *tallies = summary->tallies;
    printf("Runs: %zu (%zu failed)  Programs: %zu  External paths: %zu  Refusals: %zu  Prompts: %zu\n",
           summary->runs, summary->failed, tallies[COMMANDS].total, tallies[DIRECTORIES].total,
           tallies[REFUSALS].total, tallies[PROMPTS].total);
    if (summary->lost > 0) {
        printf("Records that could not be written: %zu\n", summary->lost);
    }
    struct text key = {0};
    for (int which = 0; which < TALLIES; which++) {
        const struct table *counts = &tallies[which].counts;
        if (counts->count > 0) {
            putchar('\n');
            terminal_print_heading(SECTIONS[which].heading);
        }
        for (size_t i = 0; i < counts->count && i < TOP; i++) {
            text_clear(&key);
            text_add_visible(&key, counts->slots[i].key);
            printf("%8zu  %s\n", count_of(&counts->slots[i]), text_string(&key));
        }
        if (tallies[which].thinned) {
            printf("%8s  among very many others; these counts may be too low\n", "…");
        } else if (counts->count > TOP) {
            printf("%8s  and %zu more\n", "…", counts->count - TOP);
        }
    }
    text_free(&key);
}

static void print_json(const struct summary *summary) {
    cJSON *json = cJSON_CreateObject();
    cJSON_AddNumberToObject(json, "runs", (double)summary->runs);
    cJSON_AddNumberToObject(json, "failed", (double)summary->failed);
    cJSON_AddNumberToObject(json, "lost", (double)summary->lost);
    for (int which = 0; which < TALLIES; which++) {
        const struct tally *tally = &summary->tallies[which];
        cJSON *section = cJSON_AddObjectToObject(json, SECTIONS[which].key);
        cJSON_AddNumberToObject(section, "total", (double)tally->total);
        cJSON_AddBoolToObject(section, "exact", !tally->thinned);
        cJSON *top = cJSON_AddObjectToObject(section, "top");
        for (size_t i = 0; i < tally->counts.count && i < TOP; i++) {
            cJSON_AddNumberToObject(top, tally->counts.slots[i].key,
                                    (double)count_of(&tally->counts.slots[i]));
        }
    }
    char *text = cJSON_PrintUnformatted(json);
    style_print_json(text ? text : "");
    cJSON_free(text);
    cJSON_Delete(json);
}

size_t summary_print(struct log_query *query, bool as_json) {
    struct summary summary = {0};
    query_walk(query, add_entry, &summary);
    for (int which = 0; which < TALLIES; which++) {
        rank(&summary.tallies[which].counts);
    }
    (as_json ? print_json : print_text)(&summary);
    for (int which = 0; which < TALLIES; which++) {
        arena_free(&summary.tallies[which].arena);
    }
    text_free(&summary.key);
    arena_free(&summary.arena);
    return summary.records;
}
