/* The handlers for socket calls. Each returns a value, -errno or one of the CALL_ results. */
#pragma once

#include "supervisor/monitor/call/call.h"

long handle_socket(struct call *call);
long handle_socketpair(struct call *call);
long handle_steer(struct call *call);
long handle_share_descriptors(struct call *call);
long handle_bind(struct call *call);
long handle_listen(struct call *call);
long handle_connect(struct call *call);
long handle_send(struct call *call); /* sendto, sendmsg and sendmmsg */
long handle_lookup(struct call *call);
