/* Decides whether a call may look up a name or reach a host. */
#pragma once

#include "policy/judge/network.h"
#include "supervisor/broker/call.h"

/* These return 0, -EACCES or CALL_ASK. */
int permit_lookup(struct call *call, struct endpoint name);
/* With no name, the address is judged by the best of those that the run found it under. */
int permit_host(struct call *call, struct endpoint address, const char *name);
/* Whether other machines may connect to a port. */
int permit_inbound(struct call *call, unsigned port);

/* What is settled about a name without a prompt: ACTION_ASK if nothing is. Notes nothing. */
enum action permit_foresee(struct call *call, const char *name);
/* Whether a rule allows this address on port 53 in so many words, so that any query may go there. */
bool permit_any_query(struct call *call, const char *address);
/* permit_inbound without a prompt. It notes that the server is left with loopback, if that is so. */
bool permit_inbound_unasked(struct call *call, unsigned port);
