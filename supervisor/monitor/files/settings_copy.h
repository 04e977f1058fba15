/* Answers the open of a tool's settings with a copy that lacks the credentials. */
#pragma once

#include "supervisor/monitor/paths/resolve.h"

/* For a file that is opened only to be read. CALL_RETRY if the open is to be judged like any other. */
long settings_copy_open(struct call *call, const struct target *file);
/*
 * git writes its credentials anew after every login, to a lock file that it then renames. From a copy that
 * would save the stand-ins, or erase a good token. If this is true of a call's path, the call only seems to
 * succeed.
 */
bool settings_copy_is_rewritten(struct call *call);
