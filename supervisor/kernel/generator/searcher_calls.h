/* The system calls that are left to a searcher that runs without traps. */
#pragma once

#include <seccomp.h>

/* For a filter that kills at any other call. Returns libseccomp's result. */
int searcher_calls_allow(scmp_filter_ctx filter);
