#include "policy/knowledge/guards/standard_guards.h"

#include <unistd.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/knowledge/guards/user_files.h"

struct builder {
    struct guards *guards;
    const struct places *places;
    struct arena *arena;
};

static void add_links(const struct builder *builder, enum guard_kind kind, const struct path_links *links) {
    for (size_t i = 0; i < links->count; i++) {
        guards_add(builder->guards, kind, GUARD_ENTRY, links->names[i]);
    }
}

/* The longest start of an absolute path that is known to hold no symlink, so that it need not be looked up.
 */
static const char *known_real_part(struct arena *arena, const struct places *places, const char *path) {
    const char *known[] = {places->config_dir, places->state_dir, places->agent_dir};
    for (size_t i = 0; i < COUNT(known); i++) {
        if (path_below(path, known[i])) {
            return known[i];
        }
    }
    const char *folder = places->project;
    while (!path_below(path, folder) && folder[1]) {
        folder = path_parent(arena, folder);
    }
    return folder;
}

static void add_own_files(const struct builder *builder, const char *const *policy_files) {
    struct guards *guards = builder->guards;
    const struct places *places = builder->places;
    guards_add(guards, GUARD_SESSIONS, GUARD_TREE, places->runtime_dir);
    /* An agent may have dropped XDG_RUNTIME_DIR from the environment that its session had. */
    if (!starts_with(places->runtime_dir, "/run/user/")) {
        guards_add(guards, GUARD_SESSIONS, GUARD_TREE,
                   arena_printf(builder->arena, "/run/user/%u/permwrap", getuid()));
    }
    guards_add(guards, GUARD_OWN_FILES, GUARD_TREE, places->config_dir);
    guards_add(guards, GUARD_OWN_FILES, GUARD_TREE, places->state_dir);
    add_links(builder, GUARD_OWN_FILES, &places->links);
    guards_add(guards, GUARD_OWN_FILES, GUARD_ROTATED, places->log_file);
    if (places->link_dir) {
        guards_add(guards, GUARD_JOURNAL, GUARD_TREE, places->journal_dir);
        guards_add(guards, GUARD_RENAME_LOCKS, GUARD_TREE, places->rename_locks);
        guards_add(guards, GUARD_OWN_FILES, GUARD_TREE, places->link_dir);
    }
    if (places->asker) {
        guards_add_resolved(guards, GUARD_OWN_FILES, GUARD_TREE, "/", places->asker);
    }
    if (places->watch_asker) {
        guards_add_resolved(guards, GUARD_OWN_FILES, GUARD_TREE, "/", places->watch_asker);
    }
    /* A copy that is built inside the project is the project's to rebuild. */
    if (!path_below(places->program, places->project)) {
        guards_add(guards, GUARD_OWN_FILES, GUARD_TREE, places->program);
        guards_add(guards, GUARD_OWN_FILES, GUARD_TREE,
                   path_join(builder->arena, places->program, "../permwrap-bash"));
        guards_add(guards, GUARD_OWN_FILES, GUARD_TREE, places->lib_dir);
    }
    guards_add_list(guards, GUARD_OWN_FILES, places->agent_dir, "extensions/pi-permission-system agents");
    guards_add_list(guards, GUARD_OWN_FILES, places->project,
                    ".pi/extensions/pi-permission-system .pi/agents");
    for (; *policy_files; policy_files++) {
        const char *base = known_real_part(builder->arena, places, *policy_files);
        guards_add_resolved(guards, GUARD_OWN_FILES, GUARD_TREE, base, path_below(*policy_files, base));
    }
}

void standard_guards_add(struct guards *guards, const char *const *policy_files,
                         const struct path_links *anchors) {
    struct arena arena = {0};
    const struct places *places = guards_places(guards);
    const struct builder builder = {guards, places, &arena};
    add_own_files(&builder, policy_files);

    user_files_guard_credentials(guards);
    add_links(&builder, GUARD_RULE_ANCHOR, anchors);
    arena_free(&arena);
}
