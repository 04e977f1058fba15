/* Decides where a socket may connect or send to, whatever its family. */
#pragma once

#include "supervisor/monitor/sockets/message.h"

/*
 * Both return 0, -errno or NEEDS_PROMPT. On 0 the supervisor is to make the call, with the address or the
 * message as these leave it. The first returns CALL_PROCEED where the caller can connect by itself.
 */
int destination_permit_connect(struct call *call, const struct socket *socket, struct address *address);
int destination_permit_message(struct call *call, const struct socket *socket, struct message *message);
