#include "supervisor/monitor/paths/made.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "policy/base/text.h"
#include "policy/config/temp_files.h"
#include "policy/decide/files/facts.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/kernel/hash_set.h"

/* The name counts too: another program's file can get the same inode number within the same clock tick. */
static uint64_t hash_in_scratch(const struct statx *info, const char *real) {
    return hash_text(hash_file(FILE_IN_SCRATCH, info), real);
}

static uint64_t hash_as_created(const struct statx *info, const char *real) {
    return hash_text(hash_file(FILE_MADE, info), real);
}

void made_note_name(struct call *call, const struct statx *info, const char *real) {
    const char *top = file_temp_entry(call->arena, call->plan->baseline, real);
    if (top) {
        hash_set_add(&call->shared->made->files, hash_in_scratch(info, real));
    }
    if (same_text(top, real)) {
        temp_files_note(call->arena, call->plan->places, real, info);
    }
}

void made_note(struct call *call, int directory, const char *name, const char *real) {
    struct statx info;
    if (handle_stat(directory, name, &info) == 0) {
        hash_set_add(&call->shared->made->files, hash_file(FILE_MADE, &info));
        made_note_name(call, &info, real);
        if (!path_below(real, call->plan->places->project)) {
            hash_set_add(&call->shared->made->files, hash_as_created(&info, real));
        }
    }
}

/* Dropping removed files keeps the set small. A file in /tmp stays in it, since the run may still hold it
 * open and reach it through /proc. */
void made_forget(struct call *call, const struct target *entry) {
    const char *top = file_temp_entry(call->arena, call->plan->baseline, entry->real);
    bool in_scratch = top != NULL;
    if (same_text(top, entry->real) && (S_ISDIR(entry->info.stx_mode) || entry->info.stx_nlink == 1)) {
        temp_files_forget(call->arena, call->plan->places, &entry->info);
    }
    hash_set_remove(&call->shared->made->files, hash_as_created(&entry->info, entry->real));
    if (in_scratch) {
        hash_set_remove(&call->shared->made->files, hash_in_scratch(&entry->info, entry->real));
    }
    if (S_ISDIR(entry->info.stx_mode) || (entry->info.stx_nlink == 1 && !in_scratch)) {
        hash_set_remove(&call->shared->made->files, hash_file(FILE_MADE, &entry->info));
    }
}

void made_note_replacement(struct made *made, const struct statx *old, int directory, const char *name) {
    struct statx info;
    if (hash_set_has(&made->files, hash_file(FILE_MADE, old)) && handle_stat(directory, name, &info) == 0) {
        hash_set_add(&made->files, hash_file(FILE_MADE, &info));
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

bool made_under_this_name(struct call *call, const struct target *file) {
    return file->exists && hash_set_has(&call->shared->made->files, hash_as_created(&file->info, file->real));
}

/* Whether an earlier run of the project made an entry of a folder like /tmp. If so, it is now this run's. */
static bool is_projects(struct call *call, const char *real, const struct statx *info) {
    bool is_known = temp_files_has(call->arena, call->plan->places, real, info);
    if (is_known) {
        hash_set_add(&call->shared->made->files, hash_in_scratch(info, real));
    }
    return is_known;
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
        return !target->exists || is_projects(call, target->real, &target->info);
    }
    const char *top = arena_strndup(call->arena, target->real, (size_t)(end - target->real));
    struct statx info;
    int result = handle_stat(AT_FDCWD, top, &info);
    /* With no top entry yet, this is the name that a file would get from a rename. */
    return result == 0 ? hash_set_has(made, hash_in_scratch(&info, top)) || is_projects(call, top, &info)
                       : result == -ENOENT && !target->exists && target->parent < 0;
}

void made_note_copied(struct call *call, const char *real) {
    hash_set_add(&call->shared->made->files, hash_text(FILE_COPIED, real));
}

bool made_was_copied(struct call *call, const char *real) {
    return hash_set_has(&call->shared->made->files, hash_text(FILE_COPIED, real));
}
