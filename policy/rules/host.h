/* Hosts as rules see them. Each has one spelling: a name in lower case, 192.0.2.1 or [2001:db8::1]. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

#include "policy/base/arena.h"

enum { HTTP_PORT = 80, HTTPS_PORT = 443 };

struct endpoint {
    const char *host;
    unsigned port; /* 0 if there is none */
};

enum host_kind { HOST_NAME, HOST_LOOPBACK, HOST_PRIVATE, HOST_PUBLIC };

/* A copy with ASCII's capitals lowered, as host and header names are compared. */
char *in_lower_case(struct arena *arena, const char *text);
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

/* A site is where a token may go: HOST or *.DOMAIN, at a port that is 443 unless it is given. */
bool site_parse(struct arena *arena, const char *text, struct endpoint *ret_site);
/* The site of a URL, of //HOST/PATH or of a bare host. Plain HTTP has one only on loopback. */
bool site_of_url(struct arena *arena, const char *url, struct endpoint *ret_site);
bool site_covers(struct endpoint site, struct endpoint endpoint);
