#include "supervisor/monitor/sockets/state/listeners.h"

#include <string.h>

#include "policy/base/file.h"
#include "preload/protocol/protocol.h"

int listener_open(struct listener *listener, int type) {
    if (listener->address.length) {
        return 0;
    }
    const uint32_t host = type == SOCK_DGRAM ? RESOLVER_LISTENER_ADDRESS : INADDR_LOOPBACK;
    const struct sockaddr_in any_port = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(host)};
    AUTO_FD int fd = socket(AF_INET, type | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, (const struct sockaddr *)&any_port, sizeof any_port) < 0 ||
        (type == SOCK_STREAM && listen(fd, SOMAXCONN) < 0)) {
        return -errno;
    }
    listener->type = type;
    listener->socket = take_fd(&fd);
    return address_of(listener->socket, &listener->address);
}

int listeners_open_proxy(struct listeners *listeners) {
    int result = listener_open(&listeners->stream, SOCK_STREAM);
    listeners->proxy_port = address_port(&listeners->stream.address);
    return result < 0 ? result : (int)listeners->proxy_port;
}

bool listeners_is_proxy(const struct listeners *listeners, struct endpoint address) {
    return address.port && address.port == listeners->proxy_port && strcmp(address.host, "127.0.0.1") == 0;
}
