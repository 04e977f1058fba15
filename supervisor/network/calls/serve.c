/* bind and listen. */
#include "supervisor/network/calls/handlers.h"
#include "supervisor/network/sockets/local.h"

long handle_bind(struct call *call) {
    const uint64_t *args = call->request->args;
    struct address address;
    int result = address_read(call, args[1], (int)args[2], &address);
    if (!network_of(call)->borrows) {
        custody_sweep(&network_of(call)->custody);
    }
    /* An address alone exposes nothing, and Landlock refuses a path that is swapped in. */
    if (result < 0 || address.any.sa_family != AF_UNIX) {
        return CALL_PROCEED;
    }
    struct socket socket;
    result = socket_take(call, &socket);
    if (result < 0 || socket.family != AF_UNIX) {
        return result < 0 ? result : CALL_PROCEED;
    }
    result = socket.fd < 0 ? socket_out_of_reach(call) : local_bind(call, &socket, &address);
    return socket_finish(call, result);
}

struct listening {
    int socket;
    int backlog;
};

static long start_listening(void *argument) {
    const struct listening *listening = argument;
    return or_errno(listen(listening->socket, listening->backlog));
}

long handle_listen(struct call *call) {
    struct network *network = network_of(call);
    struct socket socket;
    long result = socket_take(call, &socket);
    if (result < 0) {
        return result;
    }
    /* Clients are told which process listened, so leave it to the caller where that is safe. */
    if (network->open || (socket.family == AF_UNIX && socket_stays_put(call))) {
        result = CALL_PROCEED;
    } else if (socket.fd < 0) {
        return 0; /* it has left custody, so it listens already */
    } else {
        result = socket_work(call, &socket, false, start_listening,
                             &(struct listening){socket.fd, (int)call->request->args[1]});
    }
    if (!network->borrows && socket.type != SOCK_DGRAM && (result == 0 || result == CALL_PROCEED)) {
        custody_release(&network->custody, socket.inode);
    }
    return socket_finish(call, result);
}
