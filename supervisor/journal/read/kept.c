#include "supervisor/journal/read/kept.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"

enum { CHUNK_BYTES = 32 << 10 };

static const char *find(struct arena *arena, const struct stored_run *run, struct kept_name name,
                        struct file_state *ret_state) {
    const char *path = arena_printf(arena, "%s/%s", run->folder, name.text);
    return state_read(AT_FDCWD, path, ret_state) == 0 ? path : NULL;
}

/* Undo moves files out of the store and writes to them, but keeps what it destroys in its own folder, as does
 * a redo. */
static const char *find_from(const struct history *history, struct arena *arena,
                             const struct stored_run *first, struct kept_name name,
                             struct file_state *ret_state) {
    const struct stored_run *end = history->selection->runs + history->selection->count;
    const char *path = NULL;
    for (const struct stored_run *run = first; run && run < end && !path; run++) {
        path = run == first || run->kind != RUN_COMMAND ? find(arena, run, name, ret_state) : NULL;
    }
    return path;
}

const char *kept_copy(const struct history *history, struct arena *arena, const struct file_node *node) {
    const struct inode *old = node->old;
    struct file_state state;
    const char *path = old->copier ? find(arena, old->copier, kept_copy_name(old->version), &state)
                                   : find_from(history, arena, old->linker,
                                               kept_copy_name(state_version(&old->before)), &state);
    return path && state.size == old->before.size ? path : NULL;
}

const char *kept_link(const struct history *history, struct arena *arena, const struct file_node *node,
                      struct file_state *ret_state) {
    return find_from(history, arena, node->old->linker, kept_link_name(node->old->before.id), ret_state);
}

const char *kept_content(const struct history *history, struct arena *arena, const struct file_node *node) {
    const struct inode *old = node->old;
    struct file_state state;
    const char *link = old->was_written ? NULL : kept_link(history, arena, node, &state);
    if (link &&
        (state_has_same_content(&state, &old->before) || state_has_same_content(&state, &old->after))) {
        return link;
    }
    const char *copy = kept_copy(history, arena, node);
    /* A file with one name has only been added to by a program that had it open, as a log is. */
    return copy ? copy : old->before.links == 1 ? link : NULL;
}

static int has_same_bytes(int one, int other) {
    static char chunks[2][CHUNK_BYTES];
    for (;;) {
        ssize_t length = read(one, chunks[0], CHUNK_BYTES);
        ssize_t other_length = read(other, chunks[1], CHUNK_BYTES);
        if (length < 0 || other_length < 0) {
            return -1;
        }
        if (length != other_length || length == 0 || memcmp(chunks[0], chunks[1], (size_t)length) != 0) {
            return length == 0 && other_length == 0;
        }
    }
}

int kept_matches(const struct history *history, const struct file_node *node, int folder, const char *name) {
    if (S_ISLNK(node->old->before.mode) && node->old->link_text) {
        char text[PATH_MAX];
        ssize_t length = readlinkat(folder, name, text, sizeof text);
        return length == (ssize_t)strlen(node->old->link_text) &&
               memcmp(text, node->old->link_text, (size_t)length) == 0;
    }
    struct arena arena = {0};
    const char *path = kept_content(history, &arena, node);
    AUTO_FD int old = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    arena_free(&arena);
    AUTO_FD int new = old < 0 ? -1 : openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    return new < 0 ? -1 : has_same_bytes(old, new);
}
