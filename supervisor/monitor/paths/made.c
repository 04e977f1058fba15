#include "supervisor/monitor/paths/made.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "supervisor/kernel/handle.h"
#include "supervisor/kernel/hash_set.h"

static bool is_in_scratch(const struct call *call, const char *real) {
    const struct baseline_entry *entry = baseline_find(call->plan->baseline, real, ACCESS_WRITE);
    return entry && entry->extent == EXTENT_MADE;
}

/* The name counts too: another program's file can get the same inode number within the same clock tick. */
static uint64_t hash_in_scratch(const struct statx *info, const char *real) {
    return hash_text(hash_file(FILE_IN_SCRATCH, info), real);
}

void made_note_name(struct call *call, const struct statx *info, const char *real) {
    if (is_in_scratch(call, real)) {
        hash_set_add(&call->shared->made->files, hash_in_scratch(info, real));
    }
}

void made_note(struct call *call, int directory, const char *name, const char *real) {
    struct statx info;
    if (handle_stat(directory, name, &info) == 0) {
        hash_set_add(&call->shared->made->files, hash_file(FILE_MADE, &info));
        made_note_name(call, &info, real);
    }
}

/* Keeps the set as small as what is left. A removed file in /tmp is still known by it. */
void made_forget(struct call *call, const struct target *entry) {
    bool in_scratch = is_in_scratch(call, entry->real);
    if (in_scratch) {
        hash_set_remove(&call->shared->made->files, hash_in_scratch(&entry->info, entry->real));
    }
    if (S_ISDIR(entry->info.stx_mode) || (entry->info.stx_nlink == 1 && !in_scratch)) {
        hash_set_remove(&call->shared->made->files, hash_file(FILE_MADE, &entry->info));
    }
}

void made_note_link(struct call *call, const struct statx *info) {
    hash_set_add(&call->shared->made->files, hash_file(FILE_LINKED, info));
}

void made_note_readable(struct call *call, const struct statx *info) {
    hash_ring_add(&call->shared->made->removed, hash_file(0, info));
}

bool made_was_readable(struct call *call, const struct statx *info) {
    return hash_ring_has(&call->shared->made->removed, hash_file(0, info));
}

bool made_has(struct call *call, int kind, const struct statx *info) {
    return hash_set_has(&call->shared->made->files, hash_file((uint64_t)kind, info));
}

/* All that lies below an entry that the run put there is the run's. */
bool made_owns_scratch(struct call *call, const struct target *target, const struct baseline_entry *scratch) {
    struct hash_set *made = &call->shared->made->files;
    if (target->exists && target->info.stx_nlink == 0) {
        return made_has(call, FILE_MADE, &target->info);
    }
    if (target->exists && hash_set_has(made, hash_in_scratch(&target->info, target->real))) {
        return true;
    }
    const char *end = strchr(target->real + scratch->length + 1, '/');
    if (!end) {
        return !target->exists;
    }
    const char *top = arena_strndup(call->arena, target->real, (size_t)(end - target->real));
    struct statx info;
    int result = handle_stat(AT_FDCWD, top, &info);
    /* With no top entry yet, this is the name that a file would get from a rename. */
    return result == 0 ? hash_set_has(made, hash_in_scratch(&info, top))
                       : result == -ENOENT && !target->exists && target->parent < 0;
}
