#include "policy/knowledge/git_guards.h"

#include "policy/knowledge/git_controls.h"

void git_guards_add(struct guards *guards) {
    struct arena arena = {0};
    struct git_control *controls = NULL;
    size_t count = git_controls(&arena, guards_places(guards), &controls);
    for (size_t i = 0; i < count; i++) {
        guards_add_resolved(guards, GUARD_GIT, controls[i].exact ? GUARD_ENTRY : GUARD_TREE,
                            controls[i].directory, controls[i].name);
    }
    arena_free(&arena);
}
