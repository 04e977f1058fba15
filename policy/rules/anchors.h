/* Processes are judged by real paths, so a rule that starts at a symlink also needs the form of its target.
 */
#pragma once

#include "policy/base/table.h"
#include "policy/rules/ruleset.h"

struct anchors {
    struct arena *arena;
    const struct places *places;
    /* Whether a wrapped command could have made this link. An allow rule does not follow such a one. */
    bool (*plantable)(void *context, const char *link);
    void *context;
    struct path_links links; /* those that ask and deny rules were resolved through */
    struct table known;      /* starts zeroed: the folders resolved so far */
};

void anchors_resolve(struct anchors *anchors, struct ruleset *ruleset);
