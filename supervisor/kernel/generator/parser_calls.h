/* The system calls that are left to the processes that parse. */
#pragma once

#include <seccomp.h>

#include "supervisor/kernel/filter.h"

/* Returns libseccomp's result. */
int parser_calls_allow(scmp_filter_ctx filter, enum parser_kind parser);
