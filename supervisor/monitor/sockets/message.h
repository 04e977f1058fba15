/* A message that the supervisor sends for a caller. */
#pragma once

#include "supervisor/monitor/sockets/socket.h"
#include "supervisor/monitor/sockets/state/address.h"

struct message {
    struct address address; /* of length 0 if there is none */
    struct iovec *parts;    /* in the caller's memory */
    size_t part_count;
    size_t length;
    void *control; /* with the supervisor's own descriptors in it */
    size_t control_length;
    const void *bytes; /* if set, `length` of these are sent instead of the parts */
};

/* Copies all that a caller's header points to, but for the data. Returns 0 or -errno. */
int message_read(struct call *call, const struct socket *socket, const struct msghdr *header,
                 struct message *ret_message);
/* Copies some of the data. */
int message_copy(struct call *call, const struct message *message, size_t offset, void *buffer, size_t size);
/* Returns the number of bytes sent, or -errno. */
long message_send(struct call *call, const struct socket *socket, const struct message *message, int flags);
