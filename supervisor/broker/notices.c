#include "supervisor/broker/notices.h"

#include <stdlib.h>
#include <string.h>

#include "policy/judge/explain.h"

/* Models read stderr, and a search through a refused tree must not drown their context. */
enum { MAX_LINES = 50 };

struct decision system_refusal(const char *what, unsigned access, const char *why) {
    return (struct decision){
        .access = access, .surface = SYSTEM_SURFACE, .value = what, .origin = "guard", .reason = why};
}

static uint64_t mark_of(const struct finding *finding) {
    const struct decision *decision = &finding->decision;
    uint64_t kind = decision->access << 2 | (unsigned)finding->refused << 1 | finding->quiet;
    return mark_of_text(finding->refused ? kind : mark_of_text(kind, decision->surface), decision->value);
}

static const char *event_of(const struct decision *decision) {
    if (decision->access == ACCESS_CONNECT) {
        return "network";
    }
    return decision->access == ACCESS_READ || decision->access == ACCESS_WRITE ? "file" : "command";
}

static void keep_quiet(struct notices *notices, struct text *line) {
    char **slot = &notices->quiet[notices->quiet_count++ % COUNT(notices->quiet)];
    free(*slot);
    *slot = line->data;
    *line = (struct text){0};
}

static void explain(struct notices *notices, struct arena *arena, const struct finding *finding) {
    const struct judge judge = {.policy = notices->policy, .lookups = &DISK_LOOKUPS, .arena = arena};
    struct text line = {0};
    if (strcmp(finding->decision.surface, SYSTEM_SURFACE) == 0) {
        text_addf(&line, "refused %s: %s (a guard, which no rule lifts; do it outside permwrap)",
                  finding->decision.value, finding->decision.reason);
    } else {
        explain_refusal(&line, &judge, &finding->decision, finding->outcome);
    }
    pthread_mutex_lock(&notices->lock);
    unsigned number = finding->quiet ? 0 : ++notices->lines;
    if (finding->quiet) {
        keep_quiet(notices, &line);
    }
    pthread_mutex_unlock(&notices->lock);
    if (number > 0 && number <= MAX_LINES) {
        report("%s", text_string(&line));
    } else if (number == MAX_LINES + 1) {
        report("more was refused; `permwrap audit --action refused` lists it");
    }
    text_free(&line);
}

bool notices_is_news(struct notices *notices, const struct finding *finding) {
    return !marks_has(&notices->seen, mark_of(finding));
}

void notices_post(struct notices *notices, struct arena *arena, pid_t pid, const struct finding *finding) {
    if (!marks_add(&notices->seen, mark_of(finding))) {
        return;
    }
    if (!finding->logged) {
        audit_write(notices->audit, &(struct audit_record){.event = event_of(&finding->decision),
                                                           .pid = pid,
                                                           .decision = &finding->decision,
                                                           .answer = finding->answer});
    }
    /* ps is refused a file of every process, and one line says it all. */
    bool is_repeat = finding->quiet && same_text(finding->decision.surface, SYSTEM_SURFACE) &&
                     !marks_add(&notices->seen, mark_of_text(0, finding->decision.reason));
    if (finding->refused && !is_repeat) {
        explain(notices, arena, finding);
    }
}

void notices_command_failed(struct notices *notices) {
    pthread_mutex_lock(&notices->lock);
    /* A refusal that was spoken is the likelier cause. */
    for (size_t i = 0; notices->lines == 0 && i < COUNT(notices->quiet) && notices->quiet[i]; i++) {
        report("in case it matters: %s", notices->quiet[i]);
    }
    pthread_mutex_unlock(&notices->lock);
}
