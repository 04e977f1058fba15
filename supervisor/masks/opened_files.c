#include "supervisor/masks/opened_files.h"

#include <string.h>
#include <sys/uio.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "supervisor/kernel/hash_set.h"
#include "supervisor/masks/protected_files.h"

enum { READ_SIZE = 4096 };

/* A process has one relay at most. The file is in memory, and has a path and a text for each, ended by NULs.
 */
static int shared = -1;
static struct hash_set noted;

int opened_files_share(void) {
    shared = file_in_memory(NULL, 0);
    return shared;
}

void opened_files_note_path(const struct policy *policy, struct arena *arena, const char *path) {
    const char *real = path_resolve(arena, path);
    const char *text = file_is_protected(policy, arena, real) ? protected_file_text(arena, real) : NULL;
    if (!text) {
        return;
    }
    protected_file_remember(policy, arena, real);
    uint64_t hash = hash_text(0, text);
    if (shared >= 0 && !hash_set_has(&noted, hash)) {
        const struct iovec parts[] = {{arena_strdup(arena, real), strlen(real) + 1},
                                      {arena_strdup(arena, text), strlen(text) + 1}};
        /* With an offset of its own, it leaves the relay's where it is. */
        if (pwritev2(shared, parts, COUNT(parts), 0, RWF_APPEND) > 0) {
            hash_set_add(&noted, hash);
        }
    }
}

static bool is_about_protected_read(const struct decision *decision) {
    return (decision->action == ACTION_ASK || decision->origin == ORIGIN_APPROVAL ||
            decision->origin == ORIGIN_YOLO) &&
           decision->access != ACCESS_WRITE && same_text(decision->surface, PATH_SURFACE);
}

void opened_files_note(const struct policy *policy, struct arena *arena, const struct ruling *ruling) {
    for (size_t i = 0; ruling->deciding.action != ACTION_DENY && i < ruling->all_count; i++) {
        if (is_about_protected_read(&ruling->all[i])) {
            opened_files_note_path(policy, arena, ruling->all[i].value);
        }
    }
}

void opened_files_learn(struct masks *masks) {
    static struct text unread;
    while (file_read_more(shared, &unread, READ_SIZE) > 0) {
    }
    const char *path = unread.data;
    const char *end = path + unread.length;
    for (const char *text; (text = path + strlen(path) + 1) < end && text + strlen(text) < end;) {
        masks_learn_file(masks, path, text);
        path = text + strlen(text) + 1;
    }
    unread.length = (size_t)(end - path);
    memmove(unread.data, path, unread.length + 1);
}
