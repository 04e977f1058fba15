/* Serves one call, from its arguments to its reply. */
#pragma once

#include "supervisor/monitor/call/call.h"

/* The call has its request and what it shares with others; `row`, `args` and what follows `auth` are zero. */
void dispatch(struct call *call);
