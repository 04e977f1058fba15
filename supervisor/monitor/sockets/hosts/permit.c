#include "supervisor/monitor/sockets/hosts/permit.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "policy/base/text.h"
#include "policy/knowledge/probes.h"
#include "policy/knowledge/profiles/rights.h"
#include "supervisor/monitor/authorize/authorize.h"
#include "supervisor/monitor/sockets/network.h"
#include "supervisor/prompt/tool_grants.h"

enum { FIRST_EPHEMERAL_PORT = 32768 };

/* What the run remembers of an ask: ACTION_ASK if it was never answered. */
static enum action recall(struct authorization *auth, const struct decision *ask) {
    const struct question question = {.asks = ask, .count = 1, .pid = 1, .gone_fd = -1};
    struct answer answer = {0};
    if (!prompter_recall(auth->plan->prompter, &question, &answer)) {
        return ACTION_ASK;
    }
    return answer.allowed ? ACTION_ALLOW : ACTION_DENY;
}

/* Many programs look a name up before they say which port they want. That approval covers them all. */
static void widen_to_approved_names(struct authorization *auth, struct ruling *ruling) {
    for (size_t i = 0; i < ruling->ask_count; i++) {
        struct decision wide = ruling->asks[i];
        const char *colon = endpoint_colon(wide.value);
        if (colon) {
            wide.value = arena_strndup(auth->arena, wide.value, (size_t)(colon - wide.value));
            const struct ruling alone = {.deciding = wide, .asks = &wide, .ask_count = 1};
            ruling->asks[i] = authorize_is_approved(auth, &alone) ? wide : ruling->asks[i];
        }
    }
}

static struct ruling rule_on_lookup(struct authorization *auth, struct endpoint name) {
    const struct judge judge = authorize_judge(auth);
    struct ruling ruling = RULING_EMPTY;
    judge_lookup(&judge, name, &ruling);
    return ruling;
}

static bool is_by_catch_all(const struct decision *decision) {
    return !decision->pattern || !decision->pattern[strspn(decision->pattern, "*:")];
}

/* Servers look up their machine's name when they start. */
static bool is_this_machine(struct authorization *auth, const char *name) {
    char own[HOST_NAME_MAX + 1] = "";
    return (gethostname(own, sizeof own) == 0 && strcasecmp(own, name) == 0) ||
           host_names_is_loopback_alias(auth->arena, name);
}

static bool is_called_by_habit(struct authorization *auth, const char *host) {
    const struct probe probe = {.programs = probe_programs_of_host(host)};
    const struct lineage *caller = probe.programs ? caller_lineage(&auth->caller) : NULL;
    return (caller && probe_is_by(&probe, caller->file)) ||
           (rights_is_quiet_host(auth->plan->baseline->rights, host) && !tool_grants_mention(host));
}

int permit_lookup(struct authorization *auth, struct endpoint name) {
    struct host_names *known = &auth->plan->network->host_names;
    if (host_kind(name.host) == HOST_LOOPBACK || (!name.port && host_names_has(known, name.host))) {
        return 0;
    }
    struct ruling ruling = rule_on_lookup(auth, name);
    if (ruling.deciding.action != ACTION_ALLOW && is_by_catch_all(&ruling.deciding) &&
        is_this_machine(auth, name.host)) {
        return 0;
    }
    widen_to_approved_names(auth, &ruling);
    int result = authorize(auth, &ruling, is_called_by_habit(auth, name.host) ? AUTHORIZE_QUIETLY : 0U);
    if (result == 0) {
        host_names_add(known, name.host);
    }
    return result;
}

enum action permit_known_answer(struct authorization *auth, const char *name) {
    if (host_names_has(&auth->plan->network->host_names, name)) {
        return ACTION_ALLOW;
    }
    const struct decision decision = rule_on_lookup(auth, (struct endpoint){name, 0}).deciding;
    return decision.action == ACTION_ASK ? recall(auth, &decision) : decision.action;
}

static struct ruling rule_on_connection(struct authorization *auth,
                                        const struct connection_request *request) {
    const struct judge judge = authorize_judge(auth);
    struct ruling ruling = RULING_EMPTY;
    judge_connection(&judge, request, &ruling);
    widen_to_approved_names(auth, &ruling);
    return ruling;
}

static enum action action_with_approvals(struct authorization *auth, const struct ruling *ruling) {
    return authorize_is_approved(auth, ruling) ? ACTION_ALLOW : ruling->deciding.action;
}

int permit_host(struct authorization *auth, struct endpoint address, const char *name) {
    struct network *network = auth->plan->network;
    bool is_loopback = host_kind(address.host) == HOST_LOOPBACK;
    if (is_loopback && !auth->plan->agent && live_sockets_has(&network->agent_ports, address.port) != 0) {
        authorize_refuse(auth, endpoint_text(auth->arena, address), "the agent itself listens there", false);
        return -EACCES;
    }
    const char **names = &name;
    size_t count =
        name || is_loopback ? 1 : host_names_of(&network->host_names, auth->arena, address.host, &names);
    struct connection_request request = {address.host, address.port, count ? names[0] : NULL,
                                         upstream_listens_at(&network->upstream, address.port)};
    struct ruling best = rule_on_connection(auth, &request);
    for (size_t i = 1; i < count && action_with_approvals(auth, &best) != ACTION_ALLOW; i++) {
        request.name = names[i];
        const struct ruling other = rule_on_connection(auth, &request);
        best = action_with_approvals(auth, &other) > best.deciding.action ? other : best;
    }
    unsigned how = !name && probe_is_route_check(address.host, address.port) ? AUTHORIZE_QUIETLY : 0U;
    return authorize(auth, &best, is_loopback ? 0 : how | AUTHORIZE_LOG_USE);
}

bool permit_any_query(struct authorization *auth, const char *address) {
    const struct decision decision =
        rule_on_connection(auth, &(struct connection_request){.address = address, .port = DNS_PORT}).deciding;
    return decision.action == ACTION_ALLOW && decision.pattern && ends_with(decision.pattern, ":53");
}

static struct ruling rule_on_inbound(struct authorization *auth, unsigned port) {
    const struct judge judge = authorize_judge(auth);
    struct ruling ruling = RULING_EMPTY;
    judge_inbound(&judge, port, &ruling);
    return ruling;
}

int permit_inbound(struct authorization *auth, unsigned port) {
    const struct ruling ruling = rule_on_inbound(auth, port);
    return authorize(auth, &ruling, 0);
}

bool permit_inbound_unasked(struct authorization *auth, unsigned port) {
    const struct ruling ruling = rule_on_inbound(auth, port);
    bool asks = ruling.deciding.action == ACTION_ASK;
    if ((asks ? recall(auth, &ruling.deciding) : ruling.deciding.action) == ACTION_ALLOW) {
        return true;
    }
    /* Nobody elsewhere is waiting for a port that the kernel has just picked. */
    authorize_note(auth, &(struct notice){.decision = ruling.deciding,
                                          .refused = true,
                                          .quiet = !port || port >= FIRST_EPHEMERAL_PORT,
                                          .answer = asks ? "quiet" : NULL,
                                          .outcome = "the server still answers on loopback"});
    return false;
}
