/* The handlers of calls on processes. Each returns a value, -errno or one of the CALL_ results. */
#pragma once

#include "supervisor/monitor/call/call.h"

long handle_exec(struct call *call);

long handle_kill(struct call *call);
long handle_reach(struct call *call);
long handle_stat_socket(struct call *call);

long handle_refused(struct call *call);
long handle_set_ids(struct call *call);
long handle_setsid(struct call *call);
long handle_lock(struct call *call);
