/* connect. */
#include <inttypes.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>

#include "policy/base/file.h"
#include "policy/base/text.h"
#include "supervisor/monitor/sockets/calls/destination.h"
#include "supervisor/monitor/sockets/calls/handlers.h"
#include "supervisor/monitor/sockets/local.h"
#include "supervisor/monitor/sockets/network.h"

enum { MAX_TABLE = 64 << 20, STATE_COLUMN = 3, INODE_COLUMN = 9 };

struct connection {
    int socket;
    struct address address;
};

static long make_connection(void *argument) {
    const struct connection *connection = argument;
    return or_errno(connect(connection->socket, &connection->address.any, connection->address.length));
}

/* The TCP state of a socket in one of the kernel's tables, or 0. */
static long state_in(struct arena *arena, const char *table, uint64_t inode) {
    char *text = NULL;
    const char *lines = file_read(arena, table, MAX_TABLE, &text, NULL) == 0 ? text : NULL;
    for (const char *line; (line = next_field(arena, &lines, '\n'));) {
        const char *columns[INODE_COLUMN + 1] = {0};
        for (size_t i = 0; i < COUNT(columns); i++) {
            line += strspn(line, " ");
            columns[i] = line;
            line += strcspn(line, " ");
        }
        if (strtoull(columns[INODE_COLUMN], NULL, 10) == inode) {
            return strtol(columns[STATE_COLUMN], NULL, 16);
        }
    }
    return 0;
}

/* A stream's copy is closed at its first connect. Programs call connect again to learn how that went. */
static int connect_again(struct call *call, const struct socket *socket) {
    if (socket->type != SOCK_STREAM) {
        return socket_refuse_without_copy(call);
    }
    if (socket->family == AF_UNIX) {
        return -EISCONN;
    }
    long state = state_in(call->arena, "/proc/net/tcp", socket->inode);
    state = state ? state : state_in(call->arena, "/proc/net/tcp6", socket->inode);
    return state == TCP_SYN_SENT ? -EALREADY : state ? -EISCONN : -ECONNREFUSED;
}

long handle_connect(struct call *call) {
    struct network *network = network_of(call);
    const uint64_t *args = call->request->args;
    struct connection connection;
    struct socket socket;
    long result = address_read(call, args[1], (int)args[2], &connection.address);
    if (result == 0 && local_is_absent_resolver(call, address_path(&connection.address))) {
        return -ENOENT;
    }
    if (result < 0 || (result = socket_take(call, &socket)) < 0) {
        return result;
    }
    if (socket.fd < 0 && !(socket_is_unrestricted(call, &socket) && network->landlock_suffices)) {
        return connect_again(call, &socket);
    }
    result = destination_permit_connect(call, &socket, &connection.address);
    bool is_stream = socket.type == SOCK_STREAM || socket.type == SOCK_SEQPACKET;
    if (result == 0) {
        call_release_names(call);
        connection.socket = socket.fd;
        result =
            socket_work(call, &socket, is_stream && socket_blocks(&socket), make_connection, &connection);
    }
    if (!network->has_getfd && is_stream &&
        (result == 0 || result == -EINPROGRESS || result == CALL_PROCEED)) {
        copies_release(&network->copies, socket.inode);
    }
    return socket_finish(call, result);
}
