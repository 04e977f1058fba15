/* Gives a TLS client a copy of its trust store that also has the run's authority. The file never changes. */
#pragma once

#include "supervisor/monitor/paths/resolve.h"

/* Whether the call's path could name a trust store in a run with tokens, so that no shortcut may open it. */
bool trust_store_may_be(const struct call *call);
/* For a file that may be read. Returns the copy's descriptor, or CALL_RETRY if the file itself is wanted. */
long trust_store_open(struct call *call, const struct target *file, int flags);
