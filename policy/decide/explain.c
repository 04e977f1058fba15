#include "policy/decide/explain.h"

#include <string.h>

#include "policy/decide/files/file.h"
#include "policy/decide/network.h"
#include "policy/decide/offer.h"
#include "policy/rules/grant.h"
#include "policy/rules/ruleset.h"
#include "policy/shell/script.h"

enum { LONGEST_VALUE = 400, MOST_APPROVALS = 16 };

static void add_request(struct text *line, const struct decision *decision) {
    static const char *const verbs[] = {[ACCESS_READ] = "reading",
                                        [ACCESS_WRITE] = "writing",
                                        [ACCESS_EXEC] = "running",
                                        [ACCESS_CONNECT] = "connecting to"};
    if (decision->access == ACCESS_CONNECT && starts_with(decision->value, INBOUND_HOST ":")) {
        text_addf(line, "connections from other machines to port %s", strchr(decision->value, ':') + 1);
        return;
    }
    if (decision_is_outside(decision)) {
        text_addf(line, "running `%.*s` outside the sandbox", LONGEST_VALUE, decision->value);
        return;
    }
    if (decision->access) {
        text_addf(line, "%s ", verbs[decision->access]);
    } else if (strcmp(decision->value, "*") == 0) {
        text_addf(line, "the tool %s", decision->surface);
        return;
    } else {
        text_addf(line, "%s ", decision->surface);
    }
    const char *quote = decision->access == ACCESS_EXEC ? "`" : "";
    text_addf(line, "%s%.*s%s%s", quote, LONGEST_VALUE, decision->value,
              strlen(decision->value) > LONGEST_VALUE ? "..." : "", quote);
}

/* The built-in asks have a name for a pattern, which tells a person nothing. */
static const char *floor_meaning(const struct decision *decision) {
    static const char *const meanings[][2] = {
        {FLOOR_UNPARSEABLE, "the text is not a valid bash command"},
        {FLOOR_OPAQUE, "it runs shell text that cannot be read beforehand"},
        {FLOOR_INDIRECT, "it runs a command as another user, or one that cannot be known beforehand"},
    };
    for (size_t i = 0; decision->origin == ORIGIN_BUILTIN && i < COUNT(meanings); i++) {
        if (same_text(decision->pattern, meanings[i][0])) {
            return meanings[i][1];
        }
    }
    return NULL;
}

void explain_rule(struct text *line, const struct decision *decision) {
    if (!decision->origin) {
        text_add(line, "no rule applies");
        return;
    }
    bool yolo = decision->origin == ORIGIN_YOLO;
    const char *action = action_name(yolo ? ACTION_ASK : decision->action);
    if (decision->origin == ORIGIN_GUARD) {
        text_addf(line, "the guard on %s says %s", decision->pattern, action);
    } else if (decision->pattern) {
        text_addf(line, "the %s rule \"%s\" says %s", decision->surface, decision->pattern, action);
    } else {
        text_addf(line, "no %s rule matches and the default is %s", decision->surface, action);
    }
    if (decision->file) {
        text_addf(line, " (%s%s%s", yolo ? "" : origin_name(decision->origin), yolo ? "" : ", ",
                  decision->file);
        if (decision->line) {
            text_addf(line, ":%d", decision->line);
        }
        text_add(line, ")");
    } else if (!yolo && decision->origin != ORIGIN_GUARD) {
        text_addf(line, " (%s policy)", origin_name(decision->origin));
    }
    if (yolo) {
        text_add(line, ", which yoloMode allows");
    }
    const char *reason = decision->reason ? decision->reason : floor_meaning(decision);
    if (reason) {
        text_addf(line, ": %s", reason);
    }
}

static void add_allow_command(struct text *line, const struct judge *judge, const struct decision *ask) {
    const struct places *places = policy_places(judge->policy);
    const struct grant grant = unit_of(judge, ask).grant;
    text_add(line, "permwrap policy allow ");
    if (places->has_project && strcmp(places->project, places->cwd) != 0) {
        text_add(line, "--project ");
        text_add_quoted(line, places->project);
        text_add(line, " ");
    }
    bool reads_as_pattern = strpbrk(grant.pattern, "*?") || pattern_after_home(grant.pattern);
    text_add(line, grant.exact && reads_as_pattern ? "--exact " : "");
    text_add(line, grant.pattern[0] == '-' || grant.surface[0] == '-' ? "-- " : "");
    text_add_quoted(line, grant_surface(judge->arena, &grant));
    text_add(line, " ");
    text_add_quoted(line, strlen(grant.pattern) > LONGEST_VALUE ? "PATTERN" : grant.pattern);
}

void explain_approvals(struct text *line, const struct judge *judge, const struct ruling *ruling) {
    struct grant *given = arena_alloc(judge->arena, MOST_APPROVALS * sizeof *given);
    for (size_t i = 0, count = 0; i < ruling->ask_count && count < MOST_APPROVALS; i++) {
        if (!grant_find(given, count, &ruling->asks[i])) {
            text_add(line, count ? " && " : "To allow it, the user can run: ");
            given[count++] = unit_of(judge, &ruling->asks[i]).grant;
            add_allow_command(line, judge, &ruling->asks[i]);
        }
    }
}

void explain_remedy(struct text *line, const struct judge *judge, const struct decision *decision) {
    if (decision->is_once_only && same_text(decision->pattern, ANY_GIT_SETTING)) {
        text_add(line, "Use git's own commands, such as `git config`, whose changes are judged one by one.");
    } else if (decision->is_once_only || (decision_is_outside(decision) && decision->action == ACTION_DENY)) {
        text_add(line, "No saved approval allows this; the user can run it in their own shell.");
    } else if (decision->action == ACTION_ASK) {
        /* One file can raise several asks: a catch-all's, a name rule's and a guard's. */
        struct ruling ruling = RULING_EMPTY;
        ruling_add(&ruling, judge->arena, decision);
        if ((decision->access & (ACCESS_READ | ACCESS_WRITE)) && decision->value[0] == '/') {
            decide_file(judge, &(struct file_facts){.route = ROUTE_COMMAND, .real = decision->value},
                        decision->access, &ruling);
        }
        explain_approvals(line, judge, &ruling);
    } else if (decision->origin == ORIGIN_GUARD) {
        text_add(line, "No rule allows this; " OUTSIDE_ADVICE ".");
    } else {
        text_addf(line, "To allow it, the user must %s.",
                  decision->pattern ? "change that rule" : "add a rule");
    }
}

void explain_refusal(struct text *line, const struct judge *judge, const struct decision *decision,
                     const char *outcome) {
    text_add(line, "denied ");
    add_request(line, decision);
    text_add(line, ": ");
    explain_rule(line, decision);
    if (outcome) {
        text_addf(line, "; %s", outcome);
    }
    text_add(line, ends_with(text_string(line), ".") ? " " : ". ");
    explain_remedy(line, judge, decision);
}
