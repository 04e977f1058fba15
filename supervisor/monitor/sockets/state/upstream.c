#include "supervisor/monitor/sockets/state/upstream.h"

#include <string.h>
#include <strings.h>

#include "policy/base/environment.h"

enum { SOCKS_PORT = 1080 };

/* From the one that fits a plain request best to the one that fits a tunnel best. */
const char *const PROXY_VARIABLES[] = {"http_proxy", "HTTP_PROXY",  "all_proxy",
                                       "ALL_PROXY",  "HTTPS_PROXY", "https_proxy"};

struct upstream_proxy upstream_read_url(struct arena *arena, const char *url) {
    const char *slashes = strstr(url, "://");
    const char *start = slashes ? slashes + strlen("://") : url;
    const char *sign = strrchr(start, '@');
    const char *host = sign ? sign + 1 : start;
    struct upstream_proxy proxy = {.speaks_http = !slashes || strncasecmp(url, "http:", strlen("http:")) == 0,
                                   .credentials = arena_strndup(arena, start, (size_t)(host - start))};
    if (!endpoint_parse(arena, arena_strndup(arena, host, strcspn(host, "/")), &proxy.endpoint)) {
        return (struct upstream_proxy){0};
    }
    if (!proxy.endpoint.port) {
        proxy.endpoint.port = proxy.speaks_http ? HTTP_PORT : SOCKS_PORT;
    }
    return proxy;
}

void upstream_read(struct upstream *upstream, struct arena *arena, const char *const *environment) {
    for (size_t i = 0; i < PROXY_VARIABLE_COUNT; i++) {
        const char *url = environment_get(environment, PROXY_VARIABLES[i]);
        upstream->proxies[i] = url ? upstream_read_url(arena, url) : (struct upstream_proxy){0};
    }
}

const struct endpoint *upstream_choose(const struct upstream *upstream, bool is_tunnel) {
    for (size_t i = 0; i < PROXY_VARIABLE_COUNT; i++) {
        const struct upstream_proxy *proxy = &upstream->proxies[is_tunnel ? PROXY_VARIABLE_COUNT - 1 - i : i];
        if (proxy->speaks_http) {
            return &proxy->endpoint;
        }
    }
    return NULL;
}

bool upstream_listens_at(const struct upstream *upstream, unsigned port) {
    for (size_t i = 0; i < PROXY_VARIABLE_COUNT; i++) {
        const struct endpoint *endpoint = &upstream->proxies[i].endpoint;
        if (endpoint->host && endpoint->port == port && host_kind(endpoint->host) == HOST_LOOPBACK) {
            return true;
        }
    }
    return false;
}
