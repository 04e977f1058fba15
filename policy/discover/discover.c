#include "policy/discover/discover.h"

#include "policy/base/text.h"
#include "policy/knowledge/guarded_names.h"

void discover_guards(struct guards *guards) {
    struct arena arena = {0};
    /* A setting that is a symlink is guarded where it leads, too. */
    for (const char *names = AGENT_SETTINGS, *name; (name = next_word(&arena, &names));) {
        guards_add_resolved(guards, GUARD_SETTING, GUARD_TREE, guards_places(guards)->project, name);
    }
    arena_free(&arena);
}
