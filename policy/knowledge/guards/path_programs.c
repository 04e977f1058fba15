#include "policy/knowledge/guards/path_programs.h"

#include <stdlib.h>
#include <string.h>

#include "policy/base/text.h"

/*
 * Gemini CLI starts each command and each hook with `bash`, Codex lets the model choose among the shells, and
 * falls back on `apply_patch`. All five agents run `git`, and search with `rg`.
 */
static const char PROGRAMS[] = "bash sh zsh apply_patch git rg";
static const char SYSTEM_FOLDERS[] = "/usr /bin /sbin /snap /nix";

static void guard_folder(struct guards *guards, struct arena *arena, const char *folder) {
    const struct places *places = guards_places(guards);
    /* An empty or a relative entry stands for a folder below the agent's own, which is the project. */
    const char *named = path_join(arena, places->project, folder);
    /* The system's folders are most of PATH, and are not worth looking up. */
    if (!places_are_open_at(places, named) &&
        word_in(arena_strndup(arena, named, 1 + strcspn(named + 1, "/")), SYSTEM_FOLDERS)) {
        return;
    }
    if (!places_are_open_at(places, named) && !places_are_open_at(places, path_resolve(arena, named))) {
        return;
    }
    for (const char *names = PROGRAMS, *name; (name = next_word(arena, &names));) {
        guards_add_resolved(guards, GUARD_SETTING, GUARD_ENTRY, "/", path_join(arena, named, name));
    }
}

void path_programs_guard(struct guards *guards) {
    struct arena arena = {0};
    for (const char *folders = getenv("PATH"), *folder; (folder = next_field(&arena, &folders, ':'));) {
        guard_folder(guards, &arena, folder);
    }
    arena_free(&arena);
}
