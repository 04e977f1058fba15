/*
 * Serves one connection to an address that may be a token's host. The helper stands between the two ends only
 * if the client names such a host, would trust the run's authority, and the server proves to be that host. In
 * any other case the bytes pass untouched, so that the client works as it does elsewhere, with its stand-in.
 */
#pragma once

#include "supervisor/helpers/network/jobs.h"

/* Call it once, before the first connection. */
bool connection_prepare(void);
/* For JOB_SWAP. It takes the job's descriptors. */
void connection_start(struct job *job);
