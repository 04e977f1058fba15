/* A socket address, copied from a caller. */
#pragma once

#include <netinet/in.h>
#include <sys/un.h>

#include "policy/rules/host.h"
#include "supervisor/monitor/call/call.h"

struct address {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
        struct sockaddr_storage storage;
    };
    socklen_t length;
};

/* Returns 0 or -errno. */
int address_read(struct call *call, uint64_t pointer, int length, struct address *ret_address);
/* The address that a socket is bound to. */
int address_of(int socket, struct address *ret_address);
/* The path in a Unix address, or NULL for any other, be it abstract, empty or malformed. */
const char *address_path(const struct address *address);
/* A Unix address for a path that fits. */
struct address address_from_path(const char *path);
struct address address_from(const struct sockaddr *any, socklen_t length);
/* For an internet address. */
unsigned address_port(const struct address *address);
struct endpoint address_endpoint(struct arena *arena, const struct address *address);
