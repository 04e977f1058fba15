#include "supervisor/monitor/files/same_content.h"

#include <fcntl.h>
#include <string.h>

#include "policy/base/file.h"
#include "policy/base/text.h"
#include "policy/knowledge/git.h"
#include "supervisor/monitor/paths/permit.h"

enum { MAX_CONFIG_BYTES = 1 << 20 };

static enum action action_for(struct call *call, const struct target *file, unsigned access) {
    return permit_weigh(call, file, access).ruling.deciding.action;
}

/* NULL unless the caller may read it too, since the outcome tells of its content. */
static const char *content_of(struct call *call, const struct target *file, size_t *ret_length) {
    if (!S_ISREG(file->info.stx_mode) || action_for(call, file, ACCESS_READ) != ACTION_ALLOW) {
        return NULL;
    }
    AUTO_FD int fd =
        openat(file->parent, file->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    char *text = NULL;
    return fd >= 0 && file_read_fd(call->arena, fd, MAX_CONFIG_BYTES, &text, ret_length) == 0 ? text : NULL;
}

bool same_content_is_renamed(struct call *call, const struct target *from, const struct target *to) {
    if (call->args.flags || !to->exists || !git_replaces_config(from->real, to->real) ||
        from->info.stx_mode != to->info.stx_mode || action_for(call, to, ACCESS_WRITE) != ACTION_ASK ||
        action_for(call, from, ACCESS_WRITE) != ACTION_ALLOW) {
        return false;
    }
    size_t draft_length = 0;
    size_t old_length = 0;
    const char *draft = content_of(call, from, &draft_length);
    const char *old = content_of(call, to, &old_length);
    return draft && old && draft_length == old_length && memcmp(draft, old, old_length) == 0;
}
