#include "supervisor/session/tool_approval.h"

#include "policy/decide/explain.h"
#include "supervisor/prompt/agent_session.h"
#include "supervisor/prompt/prompt.h"
#include "supervisor/prompt/prompter.h"
#include "supervisor/prompt/tool_grants.h"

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

static enum approval_result ask(const struct tool_approval *approval, struct audit *audit,
                                struct text *refusal) {
    const struct ruling *ruling = approval->ruling;
    struct prompter *prompter =
        prompter_new(approval->judge->policy, approval->options, audit, approval->summary);
    if (approval->longest_wait_ms) {
        prompter_limit_wait(prompter, approval->longest_wait_ms);
    }
    struct question question = {
        .asks = ruling->asks, .count = ruling->ask_count, .gone_fd = approval->gone_fd};
    struct answer answer;
    prompter_ask(prompter, &question, &answer);
    prompter_free(prompter);
    for (size_t i = 0; i < ruling->ask_count; i++) {
        log_decision(audit, &ruling->asks[i], reply_word(answer.kind));
    }
    if (answer.allowed) {
        for (size_t i = 0; i < ruling->ask_count; i++) {
            tool_grants_add(&ruling->asks[i]);
        }
        return APPROVAL_ALLOWED;
    }
    explain(refusal, approval->judge, &ruling->asks[answer.refused], answer.outcome);
    bool unheard = approval->options->ask == ASK_AUTO && answer.kind == REPLY_NOBODY;
    return unheard ? APPROVAL_NOBODY : APPROVAL_REFUSED;
}

enum approval_result tool_approval_obtain(const struct tool_approval *approval, struct text *refusal) {
    const struct ruling *ruling = approval->ruling;
    const struct policy *policy = approval->judge->policy;
    tool_grants_note_call(approval->summary);
    if (!is_noteworthy(ruling) && !approval->protected_file) {
        return APPROVAL_ALLOWED;
    }
    struct audit *audit = NULL;
    struct error error;
    if (audit_open(policy, &audit, &error) < 0) {
        text_add(refusal, "permwrap: ");
        text_add_visible(refusal, error.text);
        return APPROVAL_REFUSED;
    }
    struct run_source source = agent_session_find(approval->judge->arena, true);
    source.session = approval->session ? approval->session : source.session;
    source.agent = approval->agent ? approval->agent : source.agent;
    source.role = SESSION_TOOL;
    audit_set_source(audit, &source);
    audit_write(audit, &(struct audit_record){.event = EVENT_RUN,
                                              .cwd = policy_places(policy)->cwd,
                                              .value = approval->summary});
    enum approval_result outcome = APPROVAL_ALLOWED;
    if (ruling->deciding.action == ACTION_DENY) {
        log_decision(audit, &ruling->deciding, NULL);
        explain(refusal, approval->judge, &ruling->deciding, NULL);
        outcome = APPROVAL_REFUSED;
    } else if (approval->protected_file) {
        log_decision(audit, approval->protected_file, reply_word(REPLY_DENY));
        explain(refusal, approval->judge, approval->protected_file,
                "the search would read it: narrow the search, or use rg or grep in the shell, which skip it");
        outcome = APPROVAL_REFUSED;
    } else if (ruling->ask_count) {
        outcome = ask(approval, audit, refusal);
    }
    for (size_t i = 0; outcome == APPROVAL_ALLOWED && i < ruling->all_count; i++) {
        if (is_external_use(&ruling->all[i])) {
            log_decision(audit, &ruling->all[i], NULL);
        }
    }
    audit_close(audit);
    return outcome;
}
