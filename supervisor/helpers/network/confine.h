/* Takes every right away from the helper, before it reads anything. */
#pragma once

/*
 * Afterwards the process can compute, start threads and use the descriptors that it has or is sent. It cannot
 * open, run, connect or signal. It must have only one thread so far. Returns 0 or -errno.
 */
int confine_helper(void);
