/* Tells whether a change to an agent's settings can make an unconfined launch of it run or allow more. */
#pragma once

#include "policy/knowledge/profiles/rights.h"

struct settings_change {
    const char *real;   /* a file for which rights_settings_at has keys */
    const char *before; /* empty if it is new */
    const char *after;
};

/* False for whatever it cannot read for sure. It looks at the disk for the project's own settings. */
bool settings_change_is_harmless(const struct agent_rights *rights, struct arena *arena,
                                 const struct settings_change *change);
