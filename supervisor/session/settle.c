#include "supervisor/session/settle.h"

#include "policy/decide/explain.h"
#include "supervisor/prompt/prompt.h"
#include "supervisor/prompt/prompter.h"

static void explain(struct text *refusal, const struct judge *judge, const struct decision *decision,
                    const char *outcome) {
    struct text raw = {0};
    explain_refusal(&raw, judge, decision, outcome);
    text_add(refusal, "permwrap: ");
    text_add_visible(refusal, text_string(&raw));
    text_free(&raw);
}

static void log_decision(struct audit *audit, const struct decision *decision, const char *answer) {
    audit_write(audit, &(struct audit_record){
                           .event = audit_event_of(decision), .decision = decision, .answer = answer});
}

static bool is_external_use(const struct decision *decision) {
    return decision->action == ACTION_ALLOW && surface_kind(decision->surface) == KIND_EXTERNAL;
}

static bool is_noteworthy(const struct ruling *ruling) {
    bool noteworthy = ruling->deciding.action != ACTION_ALLOW;
    for (size_t i = 0; i < ruling->all_count; i++) {
        noteworthy |= is_external_use(&ruling->all[i]);
    }
    return noteworthy;
}

static enum settled ask(const struct settlement *settlement, struct audit *audit, struct text *refusal) {
    const struct ruling *ruling = settlement->ruling;
    struct prompter *prompter =
        prompter_new(settlement->judge->policy, settlement->options, audit, settlement->summary);
    if (settlement->longest_wait_ms) {
        prompter_limit_wait(prompter, settlement->longest_wait_ms);
    }
    struct question question = {
        .asks = ruling->asks, .count = ruling->ask_count, .gone_fd = settlement->gone_fd};
    struct answer answer;
    prompter_ask(prompter, &question, &answer);
    prompter_free(prompter);
    for (size_t i = 0; i < ruling->ask_count; i++) {
        log_decision(audit, &ruling->asks[i], reply_word(answer.kind));
    }
    if (answer.allowed) {
        return SETTLED_ALLOWED;
    }
    explain(refusal, settlement->judge, &ruling->asks[answer.refused], answer.outcome);
    bool unheard = settlement->options->ask == ASK_AUTO && answer.kind == REPLY_NOBODY;
    return unheard ? SETTLED_NOBODY : SETTLED_REFUSED;
}

enum settled settle_call(const struct settlement *settlement, struct text *refusal) {
    const struct ruling *ruling = settlement->ruling;
    const struct policy *policy = settlement->judge->policy;
    if (!is_noteworthy(ruling) && !settlement->obstacle) {
        return SETTLED_ALLOWED;
    }
    struct audit *audit = NULL;
    struct error error;
    if (audit_open(policy, &audit, &error) < 0) {
        text_add(refusal, "permwrap: ");
        text_add_visible(refusal, error.text);
        return SETTLED_REFUSED;
    }
    audit_write(audit, &(struct audit_record){.event = EVENT_RUN,
                                              .cwd = policy_places(policy)->cwd,
                                              .value = settlement->summary});
    enum settled settled = SETTLED_ALLOWED;
    if (ruling->deciding.action == ACTION_DENY) {
        log_decision(audit, &ruling->deciding, NULL);
        explain(refusal, settlement->judge, &ruling->deciding, NULL);
        settled = SETTLED_REFUSED;
    } else if (settlement->obstacle) {
        log_decision(audit, settlement->obstacle, reply_word(REPLY_DENY));
        explain(refusal, settlement->judge, settlement->obstacle,
                "the search would read it: narrow the search, or use rg or grep in the shell, which skip it");
        settled = SETTLED_REFUSED;
    } else if (ruling->ask_count) {
        settled = ask(settlement, audit, refusal);
    }
    for (size_t i = 0; settled == SETTLED_ALLOWED && i < ruling->all_count; i++) {
        if (is_external_use(&ruling->all[i])) {
            log_decision(audit, &ruling->all[i], NULL);
        }
    }
    audit_close(audit);
    return settled;
}
