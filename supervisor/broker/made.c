#include "supervisor/broker/made.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "supervisor/kernel/handle.h"

static bool is_in_scratch(const struct call *call, const char *real) {
    const struct baseline_entry *entry = baseline_find(call->broker->plan.baseline, real, ACCESS_WRITE);
    return entry && entry->extent == EXTENT_MADE;
}

/* The name counts too: another program's file can get the same inode number within the same clock tick. */
static uint64_t mark_in_scratch(const struct statx *info, const char *real) {
    return mark_of_text(mark_of_file(FILE_IN_SCRATCH, info), real);
}

void made_note_name(struct call *call, const struct statx *info, const char *real) {
    if (is_in_scratch(call, real)) {
        marks_add(&call->broker->made, mark_in_scratch(info, real));
    }
}

void made_note(struct call *call, int directory, const char *name, const char *real) {
    struct statx info;
    if (handle_stat(directory, name, &info) == 0) {
        marks_add(&call->broker->made, mark_of_file(FILE_MADE, &info));
        made_note_name(call, &info, real);
    }
}

/* Keeps the set as small as what is left. A removed file in /tmp is still known by it. */
void made_forget(struct call *call, const struct target *entry) {
    bool in_scratch = is_in_scratch(call, entry->real);
    if (in_scratch) {
        marks_remove(&call->broker->made, mark_in_scratch(&entry->info, entry->real));
    }
    if (S_ISDIR(entry->info.stx_mode) || (entry->info.stx_nlink == 1 && !in_scratch)) {
        marks_remove(&call->broker->made, mark_of_file(FILE_MADE, &entry->info));
    }
}

bool made_has(struct call *call, int kind, const struct statx *info) {
    return marks_has(&call->broker->made, mark_of_file((uint64_t)kind, info));
}

/* All that lies below an entry that the run put there is the run's. */
bool made_owns_scratch(struct call *call, const struct target *target, const struct baseline_entry *scratch) {
    struct marks *made = &call->broker->made;
    if (target->exists && target->info.stx_nlink == 0) {
        return made_has(call, FILE_MADE, &target->info);
    }
    if (target->exists && marks_has(made, mark_in_scratch(&target->info, target->real))) {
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
    return result == 0 ? marks_has(made, mark_in_scratch(&info, top))
                       : result == -ENOENT && !target->exists && target->parent < 0;
}
