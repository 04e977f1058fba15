/* Which changes the undo journal covers, and what is asked when it cannot keep a file. */
#pragma once

#include "policy/base/places.h"
#include "policy/rules/ruling.h"

enum coverage {
    COVERAGE_NONE,        /* temporary folders, caches, and what is not on a disk */
    COVERAGE_IF_EXTERNAL, /* unless the baseline is what allows the change */
    COVERAGE_FULL,        /* the project and its repository */
};

enum coverage undo_coverage(struct arena *arena, const struct places *places, const char *real);
/* Whether a real path is or lies in a folder that tools fill again, such as node_modules. */
bool undo_is_rebuilt(const struct places *places, const char *real);
/* `cause` is why the file cannot be kept, as -errno. */
struct ruling undo_ask_about_loss(struct arena *arena, const char *real, int cause);
