/* The shim's getaddrinfo. The supervisor looks the name up, so it knows what each address stands for. */
#include <stdio.h>
#include <string.h>

#include "preload/protocol/protocol.h"
#include "supervisor/monitor/call/wait.h"
#include "supervisor/monitor/sockets/calls/handlers.h"
#include "supervisor/monitor/sockets/hosts/lookup.h"
#include "supervisor/monitor/sockets/hosts/permit.h"
#include "supervisor/monitor/sockets/network.h"

enum { HEEDED_FLAGS = AI_CANONNAME | AI_V4MAPPED | AI_ALL | AI_ADDRCONFIG };

struct search {
    struct host_names *known;
    struct shim_lookup lookup;
};

static long run_search(void *argument) {
    struct search *search = argument;
    struct shim_lookup *lookup = &search->lookup;
    struct addrinfo *list = NULL;
    lookup->error =
        lookup_addresses(search->known, lookup->name, lookup->family, lookup->flags & HEEDED_FLAGS, &list);
    if (lookup->error) {
        return 0;
    }
    for (const struct addrinfo *found = list; found && lookup->count < COUNT(lookup->addresses);
         found = found->ai_next) {
        lookup->count += getnameinfo(found->ai_addr, found->ai_addrlen, lookup->addresses[lookup->count],
                                     sizeof *lookup->addresses, NULL, 0, NI_NUMERICHOST) == 0;
    }
    if (list && list->ai_canonname) {
        (void)snprintf(lookup->name, sizeof lookup->name, "%s", list->ai_canonname);
    }
    freeaddrinfo(list);
    return 0;
}

long handle_lookup(struct call *call) {
    struct network *network = network_of(call);
    if (network->open) {
        return -EINVAL;
    }
    struct search search = {.known = &network->host_names};
    struct shim_lookup *lookup = &search.lookup;
    long result = call_read(call, call->args.values[0], lookup, offsetof(struct shim_lookup, error));
    if (result < 0) {
        return result;
    }
    lookup->name[sizeof lookup->name - 1] = '\0';
    const char *host = host_normal(call->arena, lookup->name);
    result = host ? permit_lookup(&call->auth, (struct endpoint){host, lookup->port}) : -ENOENT;
    if (result == 0) {
        result = wait_for_work(call, run_search, &search);
    }
    return result < 0 ? result : call_write(call, call->args.values[0], lookup, sizeof *lookup);
}
