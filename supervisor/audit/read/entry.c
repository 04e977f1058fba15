#include "supervisor/audit/read/entry.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "policy/base/json.h"

/* Reads `lead`, then a string without escapes. Returns what follows its closing quote, or NULL. */
static inline const char *peek_field(const char *at, const char *end, const char *lead, char *field,
                                     size_t size) {
    const size_t skip = strlen(lead);
    if (!at || (size_t)(end - at) < skip || memcmp(at, lead, skip) != 0) {
        return NULL;
    }
    at += skip;
    const char *quote = memchr(at, '"', (size_t)(end - at));
    if (!quote || (size_t)(quote - at) >= size || memchr(at, '\\', (size_t)(quote - at))) {
        return NULL;
    }
    *(char *)mempcpy(field, at, (size_t)(quote - at)) = '\0';
    return quote + 1;
}

/* The writer starts every line in the same way. Any other spelling goes to the JSON parser. */
static bool peek_own_layout(struct log_entry *entry) {
    const char *end = entry->line.text + entry->line.length;
    const char *at = peek_field(entry->line.text, end, "{\"time\":\"", entry->time, sizeof entry->time);
    at = peek_field(at, end, ",\"run\":\"", entry->run, sizeof entry->run);
    at = peek_field(at, end, ",\"event\":\"", entry->event_name, sizeof entry->event_name);
    if (!at || end[-1] != '}') {
        return false;
    }
    entry->event = audit_event_from_name(entry->event_name);
    entry->names_project = entry->event == EVENT_RUN || (end - at > 4 && memcmp(at, ",\"ve", 4) == 0);
    if (!entry->names_project) {
        return true;
    }
    at = peek_field(at, end, ",\"version\":1,\"project\":\"", entry->project, sizeof entry->project);
    char role[16] = "";
    peek_field(peek_field(at, end, ",\"session\":\"", entry->session, sizeof entry->session), end,
               ",\"role\":\"", role, sizeof role);
    entry->role = role[0] ? audit_role_from_name(role) : SESSION_COMMAND;
    return at;
}

static bool copy_field(char *field, size_t size, const char *text) {
    return text && memccpy(field, text, '\0', size);
}

bool entry_peek(struct log_entry *entry, const struct line *line) {
    entry->line = *line;
    entry->json = NULL;
    entry->session[0] = '\0';
    entry->role = SESSION_COMMAND;
    if (peek_own_layout(entry)) {
        return true;
    }
    if (!entry_load(entry) || !copy_field(entry->time, sizeof entry->time, json_text(entry->json, "time")) ||
        !copy_field(entry->run, sizeof entry->run, json_text(entry->json, "run")) ||
        !copy_field(entry->event_name, sizeof entry->event_name, json_text(entry->json, "event"))) {
        entry_release(entry);
        return false;
    }
    entry->event = audit_event_from_name(entry->event_name);
    const char *project = json_text(entry->json, "project");
    project = !project && entry->event == EVENT_RUN ? json_text(entry->json, "cwd") : project;
    entry->names_project = copy_field(entry->project, sizeof entry->project, project);
    if (!copy_field(entry->session, sizeof entry->session, json_text(entry->json, "session"))) {
        entry->session[0] = '\0';
    }
    entry->role = audit_role_from_name(json_text(entry->json, "role"));
    return true;
}

static long peek_number(const struct line *line, const char *key) {
    const char *at = memmem(line->text, line->length, key, strlen(key));
    return at ? strtol(at + strlen(key), NULL, 10) : 0; /* the line's closing brace stops it */
}

/* A quote inside a string is escaped, so these keys cannot occur in logged text. */
bool entry_peek_plain_exec(const struct log_entry *entry, long *ret_pid, long *ret_ppid) {
    static const char *const remarks[] = {"\"action\":\"ask\"", "\"action\":\"deny\"", "\"lost\":"};
    if (entry->json || entry->event != EVENT_EXEC) {
        return false;
    }
    for (size_t i = 0; i < COUNT(remarks); i++) {
        if (memmem(entry->line.text, entry->line.length, remarks[i], strlen(remarks[i]))) {
            return false;
        }
    }
    *ret_pid = peek_number(&entry->line, "\"pid\":");
    *ret_ppid = peek_number(&entry->line, "\"ppid\":");
    return *ret_pid > 0;
}

enum logged_action logged_action_from_name(const char *name) {
    return same_text(name, action_name(ACTION_ALLOW))  ? LOGGED_ALLOW
           : same_text(name, action_name(ACTION_ASK))  ? LOGGED_ASK
           : same_text(name, action_name(ACTION_DENY)) ? LOGGED_DENY
                                                       : LOGGED_NO_ACTION;
}

static enum logged_answer answer_from_name(const char *name) {
    static const struct {
        const char *names;
        enum logged_answer answer;
    } known[] = {{"allow allow-rest session always everywhere remembered auto", LOGGED_APPROVED},
                 {"deny deny-rest", LOGGED_REFUSED_BY_USER},
                 {"quiet", LOGGED_REFUSED_QUIETLY}};
    for (size_t i = 0; name && i < COUNT(known); i++) {
        if (word_in(name, known[i].names)) {
            return known[i].answer;
        }
    }
    return name ? LOGGED_UNANSWERED : LOGGED_NO_ANSWER;
}

bool entry_load(struct log_entry *entry) {
    if (entry->json) {
        return true;
    }
    /*
     * Text after the object is ignored. It is a record that was appended to a line without a newline, and
     * its writer has noticed that and written it again.
     */
    entry->json = cJSON_ParseWithLength(entry->line.text, entry->line.length);
    const char *value = json_text(entry->json, "value");
    entry->value = value ? value : "";
    entry->action = logged_action_from_name(json_text(entry->json, "action"));
    entry->answer_text = json_text(entry->json, "answer");
    entry->answer = answer_from_name(entry->answer_text);
    return entry->json != NULL;
}

void entry_release(struct log_entry *entry) {
    cJSON_Delete(entry->json);
    entry->json = NULL;
}

bool entry_is_about_command(const struct log_entry *entry) {
    return entry->event == EVENT_RUN || entry->event == EVENT_COMMAND || entry->event == EVENT_EXEC;
}

bool entry_is_ask(const struct log_entry *entry) {
    return entry->action == LOGGED_ASK;
}

bool entry_is_refusal(const struct log_entry *entry) {
    if (entry_is_ask(entry)) {
        return entry->answer != LOGGED_NO_ANSWER && entry->answer != LOGGED_APPROVED;
    }
    return entry->action == LOGGED_DENY;
}

bool entry_is_probe(const struct log_entry *entry) {
    if (entry->event == EVENT_PROMPT || !entry_is_refusal(entry)) {
        return false;
    }
    /* Older logs have no `probe` field, and most of their probes are those of ps. */
    return entry->answer == LOGGED_REFUSED_QUIETLY || json_flag(entry->json, "probe") ||
           (starts_with(entry->value, "/proc/") && ends_with(entry->value, "/environ") &&
            same_text(json_text(entry->json, "access"), "read") &&
            same_text(json_text(entry->json, "surface"), "system"));
}

bool entry_is_external(const struct log_entry *entry) {
    if (entry->event != EVENT_FILE) {
        return false;
    }
    const char *surface = json_text(entry->json, "surface");
    return (surface && surface_kind(surface) == KIND_EXTERNAL) ||
           (!entry_is_ask(entry) && !entry_is_refusal(entry));
}

int64_t entry_time_ms(const struct log_entry *entry) {
    struct tm parts = {0};
    const char *rest = strptime(entry->time, "%Y-%m-%dT%H:%M:%S", &parts);
    if (!rest) {
        return 0;
    }
    double fraction = *rest == '.' ? strtod(rest, NULL) : 0;
    return timegm(&parts) * 1000 + (fraction < 1 ? (int)(fraction * 10000 + 5) / 10 : 0);
}

void entry_add_command(struct text *text, const struct log_entry *entry) {
    const cJSON *argv = cJSON_GetObjectItemCaseSensitive(entry->json, "argv");
    if (!cJSON_IsArray(argv) || !argv->child || (entry->event != EVENT_EXEC && entry->value[0])) {
        text_add(text, entry->value);
        return;
    }
    for (const cJSON *word = argv->child; word; word = word->next) {
        text_add(text, word == argv->child ? "" : " ");
        text_add_quoted(text, cJSON_IsString(word) ? word->valuestring : "");
    }
}
