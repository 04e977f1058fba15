#include "supervisor/monitor/files/linked_packages.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/text.h"
#include "policy/knowledge/caches.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/monitor/paths/permit.h"
#include "supervisor/monitor/recording/recording.h"

static bool is_in_package(struct arena *arena, const char *real) {
    const char *folders = LINKED_PACKAGE_FOLDERS;
    for (const char *folder; (folder = next_word(arena, &folders));) {
        if (strstr(real, arena_printf(arena, "/%s/", folder))) {
            return true;
        }
    }
    return false;
}

static int replace_by_copy(struct call *call, int folder, const struct target *file) {
    AUTO_FD int from = handle_reopen(file->fd, O_RDONLY, 0);
    const char *draft = arena_printf(call->arena, ".permwrap-%d", gettid());
    AUTO_FD int to =
        from < 0 ? from : (int)or_errno(openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (to < 0) {
        return to;
    }
    (void)!fchown(to, file->info.stx_uid, file->info.stx_gid);
    int result = file_duplicate(from, to);
    if (result == 0 && (fchmod(to, file->info.stx_mode & ACCESSPERMS) < 0 ||
                        renameat(folder, draft, folder, path_basename(file->real)) < 0)) {
        result = -errno;
    }
    if (result < 0) {
        unlinkat(folder, draft, 0);
    }
    return result;
}

int linked_package_detach(struct call *call, const struct target *file) {
    if (!S_ISREG(file->info.stx_mode) || file->info.stx_nlink < 2 || file->by_descriptor ||
        !is_in_package(call->arena, file->real)) {
        return 0;
    }
    if (syscall(SYS_faccessat2, file->fd, "", W_OK, AT_EMPTY_PATH | AT_EACCESS) < 0) {
        return -errno;
    }
    /* For a moment the copy has another name, which must not open a file that may only be written. */
    if (permit_weigh(call, file, ACCESS_READ).ruling.deciding.action != ACTION_ALLOW) {
        return 0;
    }
    AUTO_FD int folder =
        handle_open(AT_FDCWD, path_parent(call->arena, file->real), O_DIRECTORY, RESOLVE_NO_SYMLINKS);
    struct journal_step step;
    int result = folder < 0 ? folder : record_change(call, &step, file, STEP_CONTENT | STEP_REPLACES);
    result = result < 0 ? result : (int)record_end(&step, replace_by_copy(call, folder, file));
    return result < 0 ? result : CALL_RETRY;
}
