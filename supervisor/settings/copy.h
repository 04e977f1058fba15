/* Makes the text of a settings file without its credentials. Comments go too: old tokens are kept in them. */
#pragma once

#include "policy/knowledge/settings_files.h"

struct settings_copy {
    const char *text;
    bool lacks_credentials;
    /* The first thing that was left out only because it is not known to be a setting, or NULL. */
    const char *unknown;
};

/* What cannot be understood is left out. The time is linear in the length of `text`. */
struct settings_copy settings_copy(struct arena *arena, const struct settings_kind *file, const char *text);
