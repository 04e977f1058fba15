/*
 * The user's own proxies. If a command used one directly, permwrap would see only that proxy's address and
 * never the host. So commands are sent to the run's proxy, which judges the host and then goes on to these.
 */
#pragma once

#include "policy/rules/host.h"

enum { PROXY_VARIABLE_COUNT = 6 };
extern const char *const PROXY_VARIABLES[PROXY_VARIABLE_COUNT];

/* What each of those variables names. */
struct upstream {
    struct upstream_proxy {
        struct endpoint endpoint; /* with no host if the variable is unset or unreadable */
        bool speaks_http;
        const char *credentials; /* "user:password@" or "" */
    } proxies[PROXY_VARIABLE_COUNT];
};

struct upstream_proxy upstream_read_url(struct arena *arena, const char *url);
void upstream_read(struct upstream *upstream, struct arena *arena, const char *const *environment);
/* The HTTP proxy for a tunnel or for a plain request, or NULL. */
const struct endpoint *upstream_choose(const struct upstream *upstream, bool is_tunnel);
/* Whether one of them is on this port of this machine. */
bool upstream_listens_at(const struct upstream *upstream, unsigned port);
