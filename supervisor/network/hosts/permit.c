#include "supervisor/network/hosts/permit.h"

#include <limits.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "policy/base/text.h"
#include "supervisor/broker/permit.h"
#include "supervisor/broker/settle.h"
#include "supervisor/network/network.h"

enum { FIRST_EPHEMERAL_PORT = 32768 };

/* What the run remembers of an ask: ACTION_ASK if it was never answered. */
static enum action recall(struct call *call, const struct decision *ask) {
    const struct question question = {.asks = ask, .count = 1, .pid = 1, .gone_fd = -1};
    struct answer answer = {0};
    if (!prompter_recall(call->broker->plan.prompter, &question, &answer)) {
        return ACTION_ASK;
    }
    return answer.allowed ? ACTION_ALLOW : ACTION_DENY;
}

/* Many programs look a name up before they say which port they want. That approval covers them all. */
static void widen_to_approved_names(struct call *call, struct ruling *ruling) {
    for (size_t i = 0; i < ruling->ask_count; i++) {
        struct decision wide = ruling->asks[i];
        const char *colon = endpoint_colon(wide.value);
        if (colon) {
            wide.value = arena_strndup(call->arena, wide.value, (size_t)(colon - wide.value));
            const struct ruling alone = {.deciding = wide, .asks = &wide, .ask_count = 1};
            ruling->asks[i] = settle_is_approved(call, &alone) ? wide : ruling->asks[i];
        }
    }
}

static struct ruling weigh_lookup(struct call *call, struct endpoint name) {
    const struct judge judge = settle_judge(call, true);
    struct ruling ruling = RULING_EMPTY;
    judge_lookup(&judge, name, &ruling);
    return ruling;
}

static bool is_by_catch_all(const struct decision *decision) {
    return !decision->pattern || !decision->pattern[strspn(decision->pattern, "*:")];
}

/* Servers look up their machine's name when they start. */
static bool is_this_machine(struct call *call, const char *name) {
    char own[HOST_NAME_MAX + 1] = "";
    return (gethostname(own, sizeof own) == 0 && strcasecmp(own, name) == 0) ||
           book_is_loopback_alias(call->arena, name);
}

int permit_lookup(struct call *call, struct endpoint name) {
    struct book *book = &network_of(call)->book;
    if (host_kind(name.host) == HOST_LOOPBACK || (!name.port && book_has_name(book, name.host))) {
        return 0;
    }
    struct ruling ruling = weigh_lookup(call, name);
    if (ruling.deciding.action != ACTION_ALLOW && is_by_catch_all(&ruling.deciding) &&
        is_this_machine(call, name.host)) {
        return 0;
    }
    widen_to_approved_names(call, &ruling);
    int result = settle(call, &ruling, false);
    if (result == 0) {
        book_add_name(book, name.host);
    }
    return result;
}

enum action permit_foresee(struct call *call, const char *name) {
    if (book_has_name(&network_of(call)->book, name)) {
        return ACTION_ALLOW;
    }
    const struct decision decision = weigh_lookup(call, (struct endpoint){name, 0}).deciding;
    return decision.action == ACTION_ASK ? recall(call, &decision) : decision.action;
}

static struct ruling weigh_connection(struct call *call, const struct connection_request *request) {
    struct ruling ruling = RULING_EMPTY;
    for (int scoped = 0; scoped < 2 && (!scoped || ruling.deciding.action != ACTION_ALLOW); scoped++) {
        const struct judge judge = settle_judge(call, scoped);
        ruling = RULING_EMPTY;
        judge_connection(&judge, request, &ruling);
    }
    widen_to_approved_names(call, &ruling);
    return ruling;
}

static enum action prospect(struct call *call, const struct ruling *ruling) {
    return settle_is_approved(call, ruling) ? ACTION_ALLOW : ruling->deciding.action;
}

int permit_host(struct call *call, struct endpoint address, const char *name) {
    struct network *network = network_of(call);
    bool is_loopback = host_kind(address.host) == HOST_LOOPBACK;
    const char **names = &name;
    size_t count = name || is_loopback ? 1 : book_names_of(&network->book, call->arena, address.host, &names);
    struct connection_request request = {address.host, address.port, count ? names[0] : NULL,
                                         upstream_listens_at(&network->upstream, address.port)};
    struct ruling best = weigh_connection(call, &request);
    for (size_t i = 1; i < count && prospect(call, &best) != ACTION_ALLOW; i++) {
        request.name = names[i];
        const struct ruling other = weigh_connection(call, &request);
        best = prospect(call, &other) > best.deciding.action ? other : best;
    }
    return permit_verdict(call, &(struct verdict){.ruling = best, .external = !is_loopback});
}

bool permit_any_query(struct call *call, const char *address) {
    const struct decision decision =
        weigh_connection(call, &(struct connection_request){.address = address, .port = DNS_PORT}).deciding;
    return decision.action == ACTION_ALLOW && decision.pattern && ends_with(decision.pattern, ":53");
}

static struct ruling weigh_inbound(struct call *call, unsigned port) {
    const struct judge judge = settle_judge(call, true);
    struct ruling ruling = RULING_EMPTY;
    judge_inbound(&judge, port, &ruling);
    return ruling;
}

int permit_inbound(struct call *call, unsigned port) {
    const struct ruling ruling = weigh_inbound(call, port);
    return settle(call, &ruling, false);
}

bool permit_inbound_unasked(struct call *call, unsigned port) {
    const struct ruling ruling = weigh_inbound(call, port);
    bool asks = ruling.deciding.action == ACTION_ASK;
    if ((asks ? recall(call, &ruling.deciding) : ruling.deciding.action) == ACTION_ALLOW) {
        return true;
    }
    /* Nobody elsewhere is waiting for a port that the kernel has just picked. */
    call_note(call, &(struct finding){.decision = ruling.deciding,
                                      .refused = true,
                                      .quiet = !port || port >= FIRST_EPHEMERAL_PORT,
                                      .answer = asks ? "quiet" : NULL,
                                      .outcome = "the server still answers on loopback"});
    return false;
}
