#include "supervisor/monitor/sockets/state/address.h"

#include <errno.h>
#include <string.h>

int address_read(struct call *call, uint64_t pointer, int length, struct address *ret_address) {
    if (length < 0 || (size_t)length > sizeof ret_address->storage) {
        return -EINVAL;
    }
    memset(ret_address, 0, sizeof *ret_address);
    ret_address->length = (socklen_t)length;
    return length ? call_read(call, pointer, &ret_address->storage, (size_t)length) : 0;
}

int address_of(int socket, struct address *ret_address) {
    memset(ret_address, 0, sizeof *ret_address);
    ret_address->length = sizeof ret_address->storage;
    return getsockname(socket, &ret_address->any, &ret_address->length) < 0 ? -errno : 0;
}

const char *address_path(const struct address *address) {
    /* A path may fill sun_path. The zeroed storage beyond it then ends it. */
    const char *path = (const char *)&address->storage + offsetof(struct sockaddr_un, sun_path);
    return address->any.sa_family == AF_UNIX && address->length <= sizeof address->local && path[0] ? path
                                                                                                    : NULL;
}

struct address address_from_path(const char *path) {
    struct address address = {.storage.ss_family = AF_UNIX, .length = sizeof address.local};
    memcpy(address.local.sun_path, path, strnlen(path, sizeof address.local.sun_path));
    return address;
}

struct address address_from(const struct sockaddr *any, socklen_t length) {
    struct address address = {.storage.ss_family = AF_UNSPEC, .length = length};
    memcpy(&address.storage, any, length);
    return address;
}

unsigned address_port(const struct address *address) {
    return ntohs(address->v4.sin_port); /* it has the same place in both families */
}

struct endpoint address_endpoint(struct arena *arena, const struct address *address) {
    int family = address->any.sa_family;
    const void *bytes = family == AF_INET ? (const void *)&address->v4.sin_addr : &address->v6.sin6_addr;
    return (struct endpoint){host_from_address(arena, family, bytes), address_port(address)};
}
