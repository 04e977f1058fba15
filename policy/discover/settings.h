/* The guards on the names in PROJECT_SETTINGS. */
#pragma once

#include "policy/base/table.h"
#include "policy/knowledge/guards/project_settings.h"

/* The folders that have been listed, so that a few listings answer for the whole table. Zero all but `arena`.
 */
struct listings {
    struct arena *arena;
    struct table folders;
};

/* Guards the names in every folder, and those of this project also where symlinks lead them. */
void settings_guard_names(struct guards *guards, struct listings *listings);
/* The project's folder, then those above it up to its work tree, then NULL. */
const char *const *settings_folders(struct arena *arena, const struct places *places);
/* The paths in a folder that a pattern of the table matches, and NULL after the last. */
const char *const *settings_matching(struct listings *listings, const char *folder, const char *pattern);
