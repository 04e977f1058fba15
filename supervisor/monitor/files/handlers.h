/* The handlers of calls on files. Each returns a value, -errno or one of the CALL_ results. */
#pragma once

#include <errno.h>

#include "supervisor/monitor/call/call.h"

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
