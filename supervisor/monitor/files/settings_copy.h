/* Answers the open of a tool's settings with a copy that lacks the credentials. */
#pragma once

#include "supervisor/monitor/paths/resolve.h"

/* For a file that is opened only to be read. CALL_RETRY if the open is to be judged like any other. */
long settings_copy_open(struct call *call, const struct target *file);
