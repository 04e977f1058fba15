/* Hosts as rules see them. Each has one spelling: a name in lower case, 192.0.2.1 or [2001:db8::1]. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

#include "policy/base/arena.h"

enum { HTTP_PORT = 80 };

struct endpoint {
    const char *host;
    unsigned port; /* 0 if there is none */
};

enum host_kind { HOST_NAME, HOST_LOOPBACK, HOST_PRIVATE, HOST_PUBLIC };

/* The one spelling of a name or an address, or NULL if it is neither. */
const char *host_normal(struct arena *arena, const char *text);
/* For a struct in_addr or in6_addr. A mapped address is its IPv4 one, and the unspecified one is loopback. */
const char *host_from_address(struct arena *arena, int family, const void *address);
/* `localhost` and the names below it are loopback. */
enum host_kind host_kind(const char *host);

/* The colon before the port of a value or a pattern, or NULL. */
const char *endpoint_colon(const char *text);
/* Reads HOST or HOST:PORT. */
bool endpoint_parse(struct arena *arena, const char *text, struct endpoint *ret_endpoint);
const char *endpoint_text(struct arena *arena, struct endpoint endpoint);
/* A rule's pattern in the spelling that it is matched against. */
const char *endpoint_pattern(struct arena *arena, const char *pattern);
