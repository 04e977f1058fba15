#include "supervisor/monitor/sockets/hosts/lookup.h"

#include <string.h>

#include "policy/base/text.h"
#include "supervisor/monitor/sockets/state/address.h"

int lookup_addresses(struct host_names *known, const char *text, int family, int flags,
                     struct addrinfo **ret_list) {
    struct arena arena = {0};
    const char *host = host_normal(&arena, text);
    if (host && ends_with(host, ".localhost")) {
        text = "localhost"; /* libc would put the name to a resolver */
    } else if (host && host_kind(host) != HOST_NAME) {
        text = host[0] == '[' ? arena_strndup(&arena, host + 1, strlen(host) - 2) : host;
    }
    const struct addrinfo hints = {.ai_flags = flags, .ai_family = family, .ai_socktype = SOCK_STREAM};
    int result = host ? getaddrinfo(text, NULL, &hints, ret_list) : EAI_NONAME;
    bool records = result == 0 && known && host_kind(host) == HOST_NAME;
    for (const struct addrinfo *found = records ? *ret_list : NULL; found; found = found->ai_next) {
        const struct address address = address_from(found->ai_addr, found->ai_addrlen);
        host_names_add_address(known, address_endpoint(&arena, &address).host, host);
    }
    arena_free(&arena);
    return result;
}
