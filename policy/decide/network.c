#include "policy/decide/network.h"

#include <stdlib.h>
#include <string.h>

#include "policy/base/text.h"
#include "policy/config/loaded.h"
#include "policy/decide/judge/surface.h"
#include "policy/knowledge/baseline.h"
#include "policy/knowledge/profiles/rights.h"

static const struct query ANY_RULE = {.name = "network", .surface = SURFACE_NETWORK};

/* A server on the wildcard address answers to all of these, so a rule about one is about all. */
static const char *const LOOPBACK_HOSTS[] = {"localhost", "127.0.0.1", "[::1]"};

static bool allows(const struct policy *policy, enum action action) {
    return action == ACTION_ALLOW || (action == ACTION_ASK && policy->yolo);
}

static bool leaves_all_open(const struct policy *policy, const struct ruleset *rules, bool otherwise) {
    bool open = otherwise;
    for (size_t i = 0; i < rules->count; i++) {
        const struct group *group = &rules->groups[i];
        for (size_t j = 0; group_applies(group, &ANY_RULE) && j < group->count; j++) {
            const struct rule *rule = &group->rules[j];
            open = allows(policy, rule->entry->action) && (open || rule->pattern.shape == SHAPE_CATCH_ALL);
        }
    }
    return open;
}

bool network_is_open(const struct policy *policy) {
    bool open = leaves_all_open(policy, &policy->appended, true);
    for (size_t i = 0; open && i < policy->layer_count; i++) {
        const struct layer *layer = &policy->layers[i];
        open = leaves_all_open(policy, &layer->rules, allows(policy, layer->fallback.action));
    }
    return open;
}

static bool decide_as_spelt(const struct judge *judge, struct endpoint endpoint, enum reach reach,
                            struct decision *ret_decision) {
    const char *spellings[2 * (COUNT(LOOPBACK_HOSTS) + 1) + 1] = {endpoint_text(judge->arena, endpoint),
                                                                  endpoint.host};
    for (size_t i = 0; i < COUNT(LOOPBACK_HOSTS) && host_kind(endpoint.host) == HOST_LOOPBACK; i++) {
        spellings[2 * i + 2] =
            endpoint_text(judge->arena, (struct endpoint){LOOPBACK_HOSTS[i], endpoint.port});
        spellings[2 * i + 3] = LOOPBACK_HOSTS[i];
    }
    const struct subject subject = {.surface = ANY_RULE.name,
                                    .access = ACCESS_CONNECT,
                                    .value = spellings[0],
                                    .spellings = spellings,
                                    .reach = reach};
    return surface_decide(judge, &subject, ret_decision);
}

static bool is_about_addresses(const char *pattern) {
    return pattern && pattern[0] != '*' && !pattern[strspn(pattern, "0123456789.:*?")];
}

/* As surface_decide. */
static bool decide(const struct judge *judge, struct endpoint endpoint, enum reach reach,
                   struct decision *ret_decision) {
    /* As the baseline does, an agent's own hosts yield only to a rule that names them. */
    if (judge->baseline &&
        rights_cover_host(judge->baseline->rights, judge->arena, endpoint.host, endpoint.port)) {
        reach = REACH_NAMED;
    }
    bool found = decide_as_spelt(judge, endpoint, reach, ret_decision);
    if (is_about_addresses(ret_decision->pattern) && host_kind(endpoint.host) == HOST_NAME) {
        /* Anyone can register a name that "10.*" matches. */
        const char *value = ret_decision->value;
        endpoint.host = arena_printf(judge->arena, ".%s", endpoint.host);
        found = decide_as_spelt(judge, endpoint, reach, ret_decision);
        ret_decision->value = value;
    }
    return found;
}

static void add(const struct judge *judge, struct endpoint endpoint, enum reach reach,
                struct ruling *ruling) {
    struct decision decision;
    if (decide(judge, endpoint, reach, &decision)) {
        ruling_add(ruling, judge->arena, &decision);
    }
}

/* Tries a port that the pattern matches. */
static void try_port(const struct judge *judge, const char *name, const char *pattern,
                     struct decision *best) {
    const char *colon = best->action == ACTION_ALLOW ? NULL : endpoint_colon(pattern);
    if (!colon) {
        return;
    }
    char *digits = arena_strdup(judge->arena, colon + 1);
    for (char *wild = digits; (wild = strpbrk(wild, "*?"));) {
        *wild = '1';
    }
    struct decision decision;
    decide(judge, (struct endpoint){name, (unsigned)strtoul(digits, NULL, 10)}, REACH_DEFAULT, &decision);
    if (decision.action > best->action) {
        *best = decision;
        best->value = name;
    }
}

static void try_ports(const struct judge *judge, const char *name, const struct ruleset *rules,
                      struct decision *best) {
    for (size_t i = 0; i < rules->count; i++) {
        const struct group *group = &rules->groups[i];
        for (size_t j = 0; group_applies(group, &ANY_RULE) && j < group->count; j++) {
            try_port(judge, name, group->rules[j].entry->pattern, best);
        }
    }
}

void judge_lookup(const struct judge *judge, struct endpoint name, struct ruling *ruling) {
    const struct policy *policy = judge->policy;
    struct decision best;
    decide(judge, name, REACH_DEFAULT, &best);
    if (!name.port) {
        for (size_t i = 0; i < policy->layer_count; i++) {
            try_ports(judge, name.host, &policy->layers[i].rules, &best);
        }
        try_ports(judge, name.host, &policy->appended, &best);
        for (size_t i = 0; judge->lineage && i < policy->command_count; i++) {
            try_ports(judge, name.host, &policy->commands[i].rules, &best);
        }
        for (size_t i = 0; i < policy->approvals.count; i++) {
            if (policy->approvals.items[i].access == ACCESS_CONNECT) {
                try_port(judge, name.host, policy->approvals.items[i].pattern, &best);
            }
        }
    }
    ruling_add(ruling, judge->arena, &best);
}

static bool spells_out_host(const struct decision *decision) {
    const char *pattern = decision->pattern ? decision->pattern : "*";
    const char *wildcard = strpbrk(pattern, "*?");
    const char *colon = endpoint_colon(pattern);
    return !wildcard || (colon && colon < wildcard);
}

/* A rule that names the address counts for every name that leads there. */
static void judge_named(const struct judge *judge, const char *name, struct endpoint address,
                        struct ruling *ruling) {
    struct decision by_address;
    struct decision by_name;
    bool is_named = decide(judge, address, REACH_NAMED, &by_address);
    bool opens = is_named && by_address.action == ACTION_ALLOW;
    if (decide(judge, (struct endpoint){name, address.port}, opens ? REACH_SPECIFIC : REACH_DEFAULT,
               &by_name)) {
        ruling_add(ruling, judge->arena, &by_name);
    }
    if (is_named) {
        ruling_add(ruling, judge->arena, &by_address);
    } else if (by_name.action == ACTION_ALLOW && (by_name.origin || opens) && !spells_out_host(&by_name) &&
               host_kind(address.host) == HOST_PRIVATE) {
        /* Whoever owns a name below the wildcard could point it into the user's network. */
        decide(judge, address, REACH_DEFAULT, &by_address);
        by_address.reason = by_address.reason
                                ? by_address.reason
                                : arena_printf(judge->arena, "%s leads to this private address", name);
        ruling_add(ruling, judge->arena, &by_address);
    }
}

void judge_connection(const struct judge *judge, const struct connection_request *request,
                      struct ruling *ruling) {
    const struct endpoint address = {request->address, request->port};
    if (host_kind(address.host) == HOST_LOOPBACK) {
        add(judge, address, request->is_relay || address.port == DNS_PORT ? REACH_DEFAULT : REACH_SPECIFIC,
            ruling);
    } else if (request->name) {
        judge_named(judge, request->name, address, ruling);
    } else {
        add(judge, address, REACH_DEFAULT, ruling);
    }
}

void judge_inbound(const struct judge *judge, unsigned port, struct ruling *ruling) {
    const struct endpoint inbound = {INBOUND_HOST, port};
    struct decision decision;
    /* "*:443" is about where a run may go. */
    if (!decide(judge, inbound, REACH_NAMED, &decision)) {
        decide(judge, (struct endpoint){INBOUND_HOST, 0}, REACH_DEFAULT, &decision);
        decision.value = endpoint_text(judge->arena, inbound);
        surface_apply_approvals(judge, &decision);
    }
    ruling_add(ruling, judge->arena, &decision);
}

void judge_endpoint(const struct judge *judge, struct endpoint endpoint, struct ruling *ruling) {
    if (strcmp(endpoint.host, INBOUND_HOST) == 0) {
        judge_inbound(judge, endpoint.port, ruling);
    } else if (host_kind(endpoint.host) == HOST_NAME) {
        judge_lookup(judge, endpoint, ruling);
    } else {
        judge_connection(judge, &(struct connection_request){.address = endpoint.host, .port = endpoint.port},
                         ruling);
    }
}
