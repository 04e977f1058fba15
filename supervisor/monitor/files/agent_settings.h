/* A confined agent may change its own settings unasked, if the change is harmless; see
 * decide/harmless_change.h.
 */
#pragma once

#include "supervisor/monitor/paths/resolve.h"

bool agent_settings_are_at(const struct run_plan *plan, const char *real);
/* Whether the call's path could be that of settings which the agent reads with hooks added. */
bool agent_settings_may_be_hooked(const struct call *call);
/* For a read that is allowed: a descriptor of such settings with the hooks, or CALL_RETRY for another file.
 */
long agent_settings_open_hooked(struct call *call, const struct target *file);
/* What to ask if a write to such a file is not harmless. NULL for another file, or if a rule names it. */
const struct decision *agent_settings_ask(struct call *call, const struct target *file);
/* The text in an open file, if that is a harmless change of `before`; else NULL. */
const char *agent_settings_read(const struct run_plan *plan, struct arena *arena, const char *real,
                                const char *before, int fd);
/* For a rename or a link: puts a copy of what was judged in the settings' place. CALL_RETRY if that does not
 * apply. */
long agent_settings_install(struct call *call, const struct target *from, const struct target *to);
