#include "policy/advice/effect.h"

#include <string.h>

#include "policy/base/text.h"
#include "policy/config/loaded.h"
#include "policy/decide/files/file.h"
#include "policy/decide/judge/surface.h"
#include "policy/decide/network.h"

/* A value that a wildcard matches. Its first `*` becomes `first`. */
static const char *sample_of(struct arena *arena, const char *pattern, const char *first) {
    struct text text = {0};
    for (; *pattern; pattern++) {
        bool is_port = text.length && text.data[text.length - 1] == ':' && !pattern[1];
        text_add(&text, *pattern == '*'   ? (is_port ? "1" : first)
                        : *pattern == '?' ? "1"
                                          : (char[]){*pattern, '\0'});
        first = *pattern == '*' ? SAMPLE_WORD : first;
    }
    const char *sample = arena_strdup(arena, text_string(&text));
    text_free(&text);
    return sample;
}

static struct ruling ruling_on(const struct judge *judge, const struct grant *grant, const char *value) {
    const struct places *places = policy_places(judge->policy);
    struct ruling ruling = RULING_EMPTY;
    struct endpoint endpoint;
    if (grant->access & (ACCESS_READ | ACCESS_WRITE)) {
        const char *base = surface_kind(grant->surface) == KIND_EXTERNAL ? "/" : places->project;
        const char *real = value[0] == '@' ? value : path_join(judge->arena, base, value);
        decide_file(judge, &(struct file_facts){.route = ROUTE_SYSCALL, .real = real}, grant->access,
                    &ruling);
    } else if (grant->access == ACCESS_CONNECT && endpoint_parse(judge->arena, value, &endpoint)) {
        judge_endpoint(judge, endpoint, &ruling);
    } else {
        surface_judge(judge,
                      &(struct subject){.surface = grant->surface, .access = grant->access, .value = value},
                      &ruling);
    }
    return ruling;
}

static bool answers_an_ask(const struct judge *judge, const struct grant *grant, const char *value) {
    const struct ruling ruling = ruling_on(judge, grant, value);
    for (size_t i = 0; ruling.deciding.action == ACTION_ASK && i < ruling.ask_count; i++) {
        if (grant_covers(grant, &ruling.asks[i])) {
            return true;
        }
    }
    return false;
}

/* A wide grant may matter only where a narrower rule asks, as one for a folder does where `*.env` asks. */
static bool answers_a_rule(const struct judge *judge, const struct grant *grant,
                           const struct ruleset *rules) {
    for (const struct group *group = rules->groups; group && group < rules->groups + rules->count; group++) {
        for (const struct rule *rule = group->rules; rule < group->rules + group->count; rule++) {
            for (size_t i = 0; rule->entry->action == ACTION_ASK && i < rule->pattern.count; i++) {
                const char *asked = sample_of(judge->arena, rule->pattern.forms[i].text, SAMPLE_WORD);
                if (answers_an_ask(judge, grant, asked) ||
                    answers_an_ask(judge, grant, sample_of(judge->arena, grant->pattern, asked))) {
                    return true;
                }
            }
        }
    }
    return false;
}

static const struct decision *obstacle_to(const struct judge *judge, const struct grant *grant,
                                          const char *value) {
    const struct ruling ruling = ruling_on(judge, grant, value);
    const struct decision *found = ruling.deciding.action == ACTION_DENY ? &ruling.deciding : NULL;
    for (size_t i = 0; !found && i < ruling.ask_count; i++) {
        found = grant_covers(grant, &ruling.asks[i]) ? NULL : &ruling.asks[i];
    }
    return found ? memcpy(arena_alloc(judge->arena, sizeof *found), found, sizeof *found) : NULL;
}

/* Whether the gate asks about a command for a reason other than a rule, as it does about `sudo`. */
static bool answers_the_gate(const struct judge *judge, const struct grant *grant) {
    struct ruling ruling = RULING_EMPTY;
    judge_shell(judge, grant->pattern, policy_places(judge->policy)->cwd, &ruling);
    for (size_t i = 0; i < ruling.ask_count; i++) {
        if (grant_covers(grant, &ruling.asks[i])) {
            return true;
        }
    }
    return false;
}

struct effect effect_of_grant(const struct judge *judge, const struct grant *grant) {
    /* The asks of these surfaces come from no rule, so there is nothing to try. */
    if (!surface_bit(grant->surface, ACCESS_READ) && strcmp(grant->pattern, "*") != 0) {
        return (struct effect){.answers_an_ask = true};
    }
    const struct policy *policy = judge->policy;
    const char *plainest =
        grant->exact ? grant->pattern : sample_of(judge->arena, grant->pattern, SAMPLE_WORD);
    bool answers = answers_an_ask(judge, grant, plainest) ||
                   (grant->access == ACCESS_EXEC && answers_the_gate(judge, grant));
    for (size_t i = 0; !answers && !grant->exact && i <= policy->layer_count; i++) {
        answers = answers_a_rule(judge, grant,
                                 i < policy->layer_count ? &policy->layers[i].rules : &policy->appended);
    }
    const struct decision *obstacle = obstacle_to(judge, grant, plainest);
    if (!obstacle && grant->pattern[0] == '*') { /* `*.envrc` is meant for `.envrc` */
        obstacle = obstacle_to(judge, grant, sample_of(judge->arena, grant->pattern, ""));
    }
    /* If what was plainly meant still asks, an effect on some special case is not worth reporting. */
    bool is_blocked = obstacle && obstacle->action == ACTION_ASK && !answers_an_ask(judge, grant, plainest);
    return (struct effect){answers && !is_blocked, obstacle};
}
