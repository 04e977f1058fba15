#include "supervisor/audit/show/findings.h"

#include <string.h>

#include "policy/base/json.h"
#include "policy/base/path.h"
#include "policy/base/table.h"
#include "supervisor/terminal/style.h"

static const struct {
    const char *tag;
    enum tone tone;
} KINDS[FINDING_KINDS] = {
    {"host", TONE_EXTERNAL}, {"asked", TONE_ASKED}, {"external", TONE_EXTERNAL}, {"refused", TONE_REFUSED}};

static const struct {
    const char *answers;
    const char *words;
} ANSWERS[] = {
    {"allow", "allowed once"},
    {"allow-rest", "allowed for the rest of the command"},
    {"session", "allowed for the session"},
    {"always everywhere", "allowed from now on"},
    {"remembered", "approved earlier"},
    {"auto", "approved by --ask allow"},
    {"deny deny-rest", "denied at a prompt"},
    {"nobody", "there was nobody to ask"},
    {"expired", "the prompt expired"},
};

/* FINDING_KINDS for a record that makes no finding. */
static enum finding_kind kind_of(const struct log_entry *entry, enum tone tone) {
    if (tone == TONE_PROBE) {
        return FINDING_KINDS;
    }
    if (tone == TONE_REFUSED || entry_is_refusal(entry)) {
        return FOUND_REFUSED;
    }
    if (entry->event == EVENT_NETWORK || entry->event == EVENT_SECRET) {
        return FOUND_HOST;
    }
    if (tone == TONE_ASKED || same_text(json_text(entry->json, "surface"), OUTSIDE_SURFACE)) {
        return FOUND_ASKED;
    }
    return tone == TONE_EXTERNAL ? FOUND_OUTSIDE : FINDING_KINDS;
}

static const char *value_of(const struct log_entry *entry) {
    const char *judged = json_text(entry->json, "judged");
    return judged ? judged : entry->value;
}

static const char *text_of(struct arena *arena, const struct log_entry *entry, enum finding_kind kind,
                           const struct finding_limits *limits) {
    const char *access = json_text(entry->json, "access");
    const char *below = path_below(value_of(entry), limits->home);
    struct text raw = {0};
    struct text shown = {0};
    if (same_text(json_text(entry->json, "surface"), OUTSIDE_SURFACE)) {
        text_add(&raw, "outside the sandbox: ");
    } else if (access && kind != FOUND_HOST && !entry_is_about_command(entry)) {
        text_addf(&raw, "%s ", access);
    }
    if (entry_is_about_command(entry)) {
        entry_add_command(&raw, entry);
    } else {
        text_addf(&raw, "%s%s", below ? "~/" : "", below ? below : value_of(entry));
    }
    style_add_clipped(&shown, text_string(&raw), limits->width);
    const char *text = arena_strdup(arena, text_string(&shown));
    text_free(&raw);
    text_free(&shown);
    return text;
}

static struct label word(struct arena *arena, const struct log_entry *entry, enum finding_kind kind,
                         const struct finding_limits *limits) {
    struct label label = label_of(arena, entry, limits->width);
    if (json_count(entry->json, "lost")) {
        return label;
    }
    label.tone = KINDS[kind].tone;
    label.tag = entry->event == EVENT_SECRET ? "token" : KINDS[kind].tag;
    label.text = text_of(arena, entry, kind, limits);
    if (entry->action == LOGGED_ALLOW) {
        label.note = "";
    }
    for (size_t i = 0; entry->answer_text && i < COUNT(ANSWERS); i++) {
        label.note = word_in(entry->answer_text, ANSWERS[i].answers) ? ANSWERS[i].words : label.note;
    }
    return label;
}

static uint64_t subject_of(const struct log_entry *entry, enum finding_kind kind) {
    const char *access = json_text(entry->json, "access");
    return table_hash(value_of(entry)) + 2 * table_hash(access ? access : entry->event_name) +
           (kind == FOUND_REFUSED);
}

/* Returns whether an earlier finding has taken the path in. */
static bool count_as_neighbour(struct findings *findings, const struct log_entry *entry) {
    for (struct run_finding *old = findings->first; old; old = old->next) {
        if (old->folder && path_below(entry->value, old->folder) &&
            same_text(old->access, json_text(entry->json, "access"))) {
            old->neighbours++;
            return true;
        }
    }
    return false;
}

static void note_folder(struct run_finding *finding, struct arena *arena, const struct log_entry *entry,
                        const char *home) {
    const char *access = json_text(entry->json, "access");
    const char *folder = entry->value[0] == '/' ? path_parent(arena, entry->value) : "/";
    if (access && (finding->kind == FOUND_ASKED || finding->kind == FOUND_OUTSIDE) &&
        strchr(folder + 1, '/') && !path_below(home, folder)) {
        finding->folder = folder;
        finding->access = arena_strdup(arena, access);
    }
}

void findings_add(struct findings *findings, struct arena *arena, const struct log_entry *entry,
                  const struct finding_limits *limits) {
    const enum finding_kind kind = kind_of(entry, label_tone(entry));
    if (kind == FINDING_KINDS) {
        return;
    }
    const uint64_t subject = subject_of(entry, kind);
    bool is_known = subject == findings->last_subject;
    findings->last_subject = subject;
    findings->prompts += entry->event == EVENT_PROMPT;
    struct run_finding **place = &findings->first;
    for (struct run_finding *old = findings->first; old; old = old->next) {
        is_known |= old->subject == subject;
        place = old->kind <= kind ? &old->next : place;
    }
    if (is_known || (kind == FOUND_OUTSIDE && count_as_neighbour(findings, entry))) {
        return;
    }
    if (findings->counts[kind]++ >= limits->per_kind) {
        findings->left_out++;
        return;
    }
    struct run_finding *finding = arena_alloc(arena, sizeof *finding);
    *finding =
        (struct run_finding){word(arena, entry, kind, limits), kind, .subject = subject, .next = *place};
    if (kind != FOUND_REFUSED && same_text(json_text(entry->json, "access"), "connect")) {
        finding->host = text_of(arena, entry, FOUND_HOST, limits);
    }
    note_folder(finding, arena, entry, limits->home);
    *place = finding;
}

void findings_finish(struct findings *findings, struct arena *arena) {
    for (struct run_finding *finding = findings->first; finding; finding = finding->next) {
        const char *note = finding->label.note;
        if (finding->neighbours > 0) {
            finding->label.note = arena_printf(arena, "%s%s%zu more in its folder", note, note[0] ? "; " : "",
                                               finding->neighbours);
        }
    }
}
