/* Decides whether a call may look up a name or reach a host. */
#pragma once

#include "policy/decide/network.h"
#include "supervisor/monitor/authorize/authorize.h"

/* These return 0, -EACCES or NEEDS_PROMPT. */
int permit_lookup(struct authorization *auth, struct endpoint name);
/* With no name, the address is judged by the best of those that the run found it under. */
int permit_host(struct authorization *auth, struct endpoint address, const char *name);
/* Whether other machines may connect to a port. */
int permit_inbound(struct authorization *auth, unsigned port);

/* What is settled about a name without a prompt: ACTION_ASK if nothing is. Notes nothing. */
enum action permit_known_answer(struct authorization *auth, const char *name);
/* Whether a rule allows this address on port 53 by naming that port, so that any query may go there. */
bool permit_any_query(struct authorization *auth, const char *address);
/* permit_inbound without a prompt. It notes that the server is left with loopback, if that is so. */
bool permit_inbound_unasked(struct authorization *auth, unsigned port);
