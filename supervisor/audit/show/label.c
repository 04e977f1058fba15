#include "supervisor/audit/show/label.h"

#include <string.h>
#include <time.h>

#include "policy/base/json.h"
#include "policy/base/path.h"
#include "supervisor/terminal/style.h"

enum tone label_tone(const struct log_entry *entry) {
    if (entry->event == EVENT_PROMPT) {
        return TONE_ASKED;
    }
    if (json_count(entry->json, "lost")) {
        return TONE_REFUSED;
    }
    if (entry_is_refusal(entry)) {
        return entry_is_probe(entry) ? TONE_PROBE : TONE_REFUSED;
    }
    if (entry_is_external(entry)) {
        return TONE_EXTERNAL;
    }
    if (entry_is_ask(entry)) {
        return TONE_ASKED;
    }
    return entry->event == EVENT_COMMAND && entry->action == LOGGED_NO_ACTION ? TONE_PARSED : TONE_PLAIN;
}

static const char *tag_of(const struct log_entry *entry, enum tone tone) {
    static const char *const tags[TONES] = {"probe", "", "parsed", "external", "asked", "refused"};
    if (entry->event == EVENT_PROMPT) {
        return "prompt";
    }
    return tone == TONE_REFUSED && !entry_is_refusal(entry) ? "gap" : tags[tone];
}

static void add_subject(struct text *text, const struct log_entry *entry) {
    const char *access = json_text(entry->json, "access");
    if (entry->event == EVENT_EXIT) {
        long duration = json_count(entry->json, "duration_ms");
        text_addf(text, "exit %ld after ", json_count(entry->json, "status"));
        if (duration < 1000) {
            text_addf(text, "%ld ms", duration);
        } else if (duration < 120L * 1000) {
            text_addf(text, "%.1f s", (double)duration / 1000);
        } else {
            text_addf(text, "%ld min %ld s", duration / 60000, duration / 1000 % 60);
        }
    } else if (entry_is_about_command(entry)) {
        entry_add_command(text, entry);
    } else {
        text_addf(text, "%s %s", access ? access : entry->event_name, entry->value);
    }
}

static struct text *next_part(struct text *note) {
    text_add(note, note->length ? "; " : "");
    return note;
}

/* A program can call itself anything, so the file is named when it differs. */
static void add_real_file(struct text *note, const struct log_entry *entry) {
    const cJSON *argv = cJSON_GetObjectItemCaseSensitive(entry->json, "argv");
    const char *called = cJSON_GetStringValue(cJSON_GetArrayItem(argv, 0));
    if (entry->event == EVENT_EXEC && called && entry->value[0] == '/' &&
        strcmp(path_basename(called), path_basename(entry->value)) != 0) {
        text_add(next_part(note), entry->value);
    }
}

static void add_note(struct text *note, const struct log_entry *entry, enum tone tone) {
    const char *surface = json_text(entry->json, "surface");
    const char *pattern = json_text(entry->json, "pattern");
    const char *origin = json_text(entry->json, "origin");
    const char *reason = json_text(entry->json, "reason");
    struct arena arena = {0};
    const char **paths = json_list(&arena, entry->json, "paths");
    add_real_file(note, entry);
    if (surface && tone != TONE_PLAIN && strcmp(surface, "system") != 0) {
        text_addf(next_part(note), pattern ? "%s \"%s\"" : "%s %s", surface, pattern ? pattern : "default");
        text_addf(note, "%s%s", origin ? ", " : "", origin ? origin : "");
    }
    if (entry->answer_text) {
        text_addf(next_part(note), "answer: %s", entry->answer_text);
    }
    if (reason) {
        text_add(next_part(note), reason);
    }
    if (paths[0]) {
        text_add(next_part(note), "the text names ");
        text_add_argv(note, paths);
    }
    arena_free(&arena);
    if (cJSON_IsFalse(cJSON_GetObjectItemCaseSensitive(entry->json, "parsed"))) {
        text_add(next_part(note), "the text does not parse");
    }
    if (cJSON_GetObjectItemCaseSensitive(entry->json, "cut")) {
        text_add(next_part(note), "cut in the log");
    }
    if (json_count(entry->json, "lost")) {
        text_addf(next_part(note), "records lost before this one: %ld", json_count(entry->json, "lost"));
    }
}

static const char *keep_clipped(struct arena *arena, struct text *raw, size_t width) {
    struct text shown = {0};
    style_add_clipped(&shown, text_string(raw), width);
    const char *kept = shown.length ? arena_strdup(arena, shown.data) : "";
    text_free(&shown);
    text_free(raw);
    return kept;
}

struct label label_of(struct arena *arena, const struct log_entry *entry, size_t width) {
    const enum tone tone = label_tone(entry);
    struct text subject = {0};
    struct text note = {0};
    add_subject(&subject, entry);
    add_note(&note, entry, tone);
    return (struct label){tone, tag_of(entry, tone), keep_clipped(arena, &subject, width),
                          keep_clipped(arena, &note, width), entry_time_ms(entry)};
}
