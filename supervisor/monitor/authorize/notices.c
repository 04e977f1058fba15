#include "supervisor/monitor/authorize/notices.h"

#include <stdlib.h>
#include <string.h>

#include "policy/decide/explain.h"
#include "policy/decide/files/guard_relief.h"

/* Models read stderr, and a search through a refused tree must not drown their context. */
enum { MAX_LINES = 50 };

static uint64_t hash_notice(const struct notice *notice) {
    const struct decision *decision = &notice->decision;
    uint64_t kind = decision->access << 2 | (unsigned)notice->refused << 1 | notice->quiet;
    return hash_text(notice->refused ? kind : hash_text(kind, decision->surface), decision->value);
}

static void keep_quiet(struct notices *notices, struct text *line) {
    char **slot = &notices->quiet[notices->quiet_count++ % COUNT(notices->quiet)];
    free(*slot);
    *slot = line->data;
    *line = (struct text){0};
}

static void explain(struct notices *notices, struct arena *arena, const struct notice *notice) {
    const struct judge judge = {.policy = notices->policy, .lookups = &DISK_LOOKUPS, .arena = arena};
    struct text line = {0};
    if (surface_kind(notice->decision.surface) == KIND_SYSTEM) {
        text_addf(&line, "refused %s: %s (a guard, which no rule lifts; " OUTSIDE_ADVICE ")",
                  notice->decision.value, notice->decision.reason);
    } else {
        explain_refusal(&line, &judge, &notice->decision, notice->outcome);
    }
    pthread_mutex_lock(&notices->lock);
    unsigned number = notice->quiet ? 0 : ++notices->lines;
    if (notice->quiet) {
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

bool notices_is_news(struct notices *notices, const struct notice *notice) {
    return !hash_set_has(&notices->seen, hash_notice(notice));
}

void notices_post(struct notices *notices, struct arena *arena, pid_t pid, const struct notice *notice) {
    if (!hash_set_add(&notices->seen, hash_notice(notice))) {
        return;
    }
    if (notice->refused && decision_is_for_checkout(&notice->decision)) {
        notices->has_lost_work = true; /* git checkout exits with 0 all the same */
    }
    if (!notice->logged) {
        audit_write(notices->audit, &(struct audit_record){.event = audit_event_of(&notice->decision),
                                                           .pid = pid,
                                                           .decision = &notice->decision,
                                                           .answer = notice->answer,
                                                           .is_probe = notice->refused && notice->quiet});
    }
    /* ps is refused a file of every process, and one line says it all. */
    bool is_repeat = notice->quiet && surface_kind(notice->decision.surface) == KIND_SYSTEM &&
                     !hash_set_add(&notices->seen, hash_text(0, notice->decision.reason));
    if (notice->refused && !is_repeat) {
        explain(notices, arena, notice);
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
