/* Name look-ups, which the supervisor answers if the policy has rules about hosts. */
#include <arpa/inet.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

#include "preload/core/shim.h"
#include "preload/protocol/protocol.h"
#include "preload/remote.h"

const char *gnu_get_libc_version(void);
DECLARE_NEXT(gnu_get_libc_version);
DECLARE_NEXT(getaddrinfo);

static uint16_t port_of(const char *service, int type) {
    struct addrinfo *list = NULL;
    if (!service ||
        NEXT(getaddrinfo)(NULL, service, &(struct addrinfo){.ai_family = AF_INET, .ai_socktype = type},
                          &list) != 0) {
        return 0;
    }
    uint16_t port = ntohs(((const struct sockaddr_in *)list->ai_addr)->sin_port);
    freeaddrinfo(list);
    return port;
}

/* libc makes the entries for each address. glibc frees a list entry by entry, so lists can be joined. */
static int build_list(const struct shim_lookup *lookup, const char *service, struct addrinfo hints,
                      struct addrinfo **ret_list) {
    hints.ai_flags =
        AI_NUMERICHOST | (hints.ai_flags & ~(AI_CANONNAME | AI_ADDRCONFIG | AI_V4MAPPED | AI_ALL));
    struct addrinfo *list = NULL;
    struct addrinfo **end = &list;
    int error = EAI_NONAME;
    for (size_t i = 0; i < lookup->count; i++) {
        error = NEXT(getaddrinfo)(lookup->addresses[i], service, &hints, end);
        while (error == 0 && *end) {
            end = &(*end)->ai_next;
        }
    }
    if (!list) {
        return error ? error : EAI_NONAME;
    }
    list->ai_canonname = lookup->flags & AI_CANONNAME ? strdup(lookup->name) : NULL;
    *ret_list = list;
    return 0;
}

EXPORT int getaddrinfo(const char *name, const char *service, const struct addrinfo *given,
                       struct addrinfo **ret_list) {
    struct addrinfo hints = given ? *given : (struct addrinfo){.ai_flags = AI_V4MAPPED | AI_ADDRCONFIG};
    struct shim_lookup lookup = {.family = hints.ai_family, .flags = hints.ai_flags};
    struct in_addr address;
    if (!name || !name[0] || (hints.ai_flags & AI_NUMERICHOST) || strlen(name) >= sizeof lookup.name ||
        strpbrk(name, ":*") || inet_aton(name, &address)) {
        return NEXT(getaddrinfo)(name, service, given, ret_list);
    }
    memcpy(lookup.name, name, strlen(name) + 1);
    lookup.port = port_of(service, hints.ai_socktype);
    int saved = errno;
    int result = shim_prctl(LOOKUP_OPTION, (long)&lookup, 0, 0);
    bool is_judged = result == 0 || errno != EINVAL;
    errno = saved;
    if (is_judged && (result < 0 || lookup.error)) {
        return result < 0 ? EAI_NONAME : lookup.error;
    }
    /* musl's lists cannot be joined. Its own queries pass, now that the name is allowed. */
    return is_judged && NEXT(gnu_get_libc_version) ? build_list(&lookup, service, hints, ret_list)
                                                   : NEXT(getaddrinfo)(name, service, given, ret_list);
}
