/* git replaces its config even when it has nothing to change there, as `git branch -d` mostly has not. */
#pragma once

#include "supervisor/monitor/paths/resolve.h"

/* Whether a rename would ask only to put a copy of git's config in its place. Removing `from` does as well.
 */
bool same_content_is_renamed(struct call *call, const struct target *from, const struct target *to);
