#include "policy/rules/host.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "policy/base/text.h"

enum { LONGEST_NAME = 253, V4_OFFSET = 12 };

static const char NAME_LETTERS[] = "abcdefghijklmnopqrstuvwxyz0123456789-_.";

/* What only makes sense on the user's own network: private, shared, link-local and multicast ranges. */
static const struct {
    uint32_t first;
    int bits;
} PRIVATE_V4[] = {{0x00000000, 8},  {0x0a000000, 8},  {0x64400000, 10}, {0x7f000000, 8}, {0xa9fe0000, 16},
                  {0xac100000, 12}, {0xc0000000, 24}, {0xc0a80000, 16}, {0xe0000000, 3}};

char *in_lower_case(struct arena *arena, const char *text) {
    char *copy = arena_strdup(arena, text);
    for (char *at = copy; *at; at++) {
        *at = (char)tolower((unsigned char)*at);
    }
    return copy;
}

static bool read_v6(const char *text, struct in6_addr *ret_address) {
    char bare[INET6_ADDRSTRLEN] = "";
    size_t length = strlen(text);
    size_t brackets = text[0] == '[' && text[length - 1] == ']' ? 2 : 0;
    if (length - brackets >= sizeof bare) {
        return false;
    }
    memcpy(bare, text + brackets / 2, length - brackets);
    return inet_pton(AF_INET6, bare, ret_address) == 1;
}

const char *host_from_address(struct arena *arena, int family, const void *address) {
    char text[INET6_ADDRSTRLEN];
    if (family == AF_INET6 && IN6_IS_ADDR_V4MAPPED((const struct in6_addr *)address)) {
        family = AF_INET;
        address = (const char *)address + V4_OFFSET;
    }
    inet_ntop(family, address, text, sizeof text);
    if (family == AF_INET) {
        return strcmp(text, "0.0.0.0") == 0 ? "127.0.0.1" : arena_strdup(arena, text);
    }
    return strcmp(text, "::") == 0 ? "[::1]" : arena_printf(arena, "[%s]", text);
}

const char *host_normal(struct arena *arena, const char *text) {
    struct in6_addr v6;
    if (read_v6(text, &v6)) {
        return host_from_address(arena, AF_INET6, &v6);
    }
    char *name = in_lower_case(arena, text);
    size_t length = strlen(name) - ends_with(name, ".");
    if (length == 0 || length > LONGEST_NAME || name[strspn(name, NAME_LETTERS)] || name[0] == '.' ||
        strstr(name, "..")) {
        return NULL;
    }
    name[length] = '\0';
    struct in_addr v4; /* 0x7f.1 is an address to libc too */
    return inet_aton(name, &v4) ? host_from_address(arena, AF_INET, &v4) : name;
}

static enum host_kind kind_of_v4(const void *bytes) {
    uint32_t address = 0;
    memcpy(&address, bytes, sizeof address);
    for (size_t i = 0; i < COUNT(PRIVATE_V4); i++) {
        if ((ntohl(address) ^ PRIVATE_V4[i].first) >> (32 - PRIVATE_V4[i].bits) == 0) {
            return HOST_PRIVATE;
        }
    }
    return HOST_PUBLIC;
}

enum host_kind host_kind(const char *host) {
    static const unsigned char nat64[] = {0x00, 0x64, 0xff, 0x9b};
    struct in_addr v4;
    struct in6_addr v6;
    if (inet_pton(AF_INET, host, &v4) == 1) {
        return starts_with(host, "127.") ? HOST_LOOPBACK : kind_of_v4(&v4);
    }
    if (!read_v6(host, &v6)) {
        return strcmp(host, "localhost") == 0 || ends_with(host, ".localhost") ? HOST_LOOPBACK : HOST_NAME;
    }
    if (memcmp(v6.s6_addr, nat64, sizeof nat64) == 0) {
        return kind_of_v4(v6.s6_addr + V4_OFFSET);
    }
    bool is_global = (v6.s6_addr[0] & 0xe0) == 0x20;
    return IN6_IS_ADDR_LOOPBACK(&v6) ? HOST_LOOPBACK : is_global ? HOST_PUBLIC : HOST_PRIVATE;
}

const char *endpoint_colon(const char *text) {
    const char *colon = strrchr(text, ':');
    if (text[0] == '[') {
        return colon && colon[-1] == ']' ? colon : NULL;
    }
    return colon == strchr(text, ':') ? colon : NULL; /* more than one make an IPv6 address */
}

bool endpoint_parse(struct arena *arena, const char *text, struct endpoint *ret_endpoint) {
    const char *colon = endpoint_colon(text);
    char *end = NULL;
    unsigned long port = colon ? strtoul(colon + 1, &end, 10) : 0;
    if (colon && (!isdigit((unsigned char)colon[1]) || *end || port == 0 || port > UINT16_MAX)) {
        return false;
    }
    const char *host = host_normal(arena, colon ? arena_strndup(arena, text, (size_t)(colon - text)) : text);
    *ret_endpoint = (struct endpoint){host, (unsigned)port};
    return host != NULL;
}

const char *endpoint_text(struct arena *arena, struct endpoint endpoint) {
    return endpoint.port ? arena_printf(arena, "%s:%u", endpoint.host, endpoint.port) : endpoint.host;
}

const char *endpoint_pattern(struct arena *arena, const char *pattern) {
    char *text = in_lower_case(arena, pattern);
    if (ends_with(text, ":*") && endpoint_colon(text)) {
        text[strlen(text) - strlen(":*")] = '\0';
    }
    struct endpoint literal;
    if (endpoint_parse(arena, text, &literal)) {
        return endpoint_text(arena, literal);
    }
    return text;
}

bool site_parse(struct arena *arena, const char *text, struct endpoint *ret_site) {
    bool is_domain = starts_with(text, "*.");
    if (!endpoint_parse(arena, text + (is_domain ? 2 : 0), ret_site)) {
        return false;
    }
    ret_site->port = ret_site->port ? ret_site->port : HTTPS_PORT;
    if (!is_domain) {
        return true;
    }
    const char *domain = ret_site->host;
    ret_site->host = arena_printf(arena, "*.%s", domain);
    return host_kind(domain) == HOST_NAME && strchr(domain, '.');
}

bool site_of_url(struct arena *arena, const char *url, struct endpoint *ret_site) {
    const char *slashes = strstr(url, "//");
    const char *start = slashes ? slashes + 2 : url;
    const char *authority = arena_strndup(arena, start, strcspn(start, "/?#"));
    const char *sign = strrchr(authority, '@');
    bool is_plain = starts_with(url, "http://");
    if (!endpoint_parse(arena, sign ? sign + 1 : authority, ret_site)) {
        return false;
    }
    ret_site->port = ret_site->port ? ret_site->port : is_plain ? HTTP_PORT : HTTPS_PORT;
    return is_plain ? host_kind(ret_site->host) == HOST_LOOPBACK
                    : !slashes || slashes == url || starts_with(url, "https://");
}

bool site_covers(struct endpoint site, struct endpoint endpoint) {
    return site.port == endpoint.port && (site.host[0] == '*' ? ends_with(endpoint.host, site.host + 1)
                                                              : strcmp(site.host, endpoint.host) == 0);
}
