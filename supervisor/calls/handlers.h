/* One handler for each operation. Each returns a value, -errno or one of the CALL_ results. */
#pragma once

#include <errno.h>

#include "supervisor/broker/call.h"

long handle_open_call(struct call *call);
long handle_openat2(struct call *call);

long handle_make(struct call *call); /* mkdir, mknod and symlink */
long handle_unlink(struct call *call);
long handle_rename(struct call *call);
long handle_link_call(struct call *call);

long handle_truncate(struct call *call);
long handle_chmod(struct call *call);
long handle_chown(struct call *call);
long handle_times(struct call *call);
long handle_xattr(struct call *call);
long handle_set_flags(struct call *call);

long handle_exec(struct call *call);

long handle_kill(struct call *call);
long handle_reach(struct call *call);

long handle_refused(struct call *call);
long handle_set_ids(struct call *call);
long handle_setsid(struct call *call);
long handle_lock(struct call *call);
long handle_cpus(struct call *call);

/* A libc result as a handler's. */
static inline long or_errno(long result) {
    return result < 0 ? -errno : result;
}
