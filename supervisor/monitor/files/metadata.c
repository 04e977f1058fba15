/* truncate, and changes of mode, owner, times, attributes and flags: by name or by descriptor. */
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/limits.h>
#include <linux/posix_acl_xattr.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <utime.h>

#include "supervisor/kernel/handle.h"
#include "supervisor/kernel/process.h"
#include "supervisor/monitor/files/handlers.h"
#include "supervisor/monitor/files/linked_packages.h"
#include "supervisor/monitor/paths/permit.h"
#include "supervisor/monitor/recording/recording.h"

enum { NS_PER_US = 1000, US_PER_SECOND = 1000 * 1000 };

static int find(struct call *call, struct target *ret_target) {
    unsigned allowed = call->args.first.path ? AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH : 0;
    if (call->args.flags & ~allowed) {
        return -EINVAL;
    }
    int result = resolve_file(call, &call->args.first, resolve_how(call->args.flags), 0, ret_target);
    /* Calls such as fchmod refuse an O_PATH handle. */
    return result == 0 && !call->args.first.path &&
                   !process_descriptor_mode(call->request->tid, call->args.first.dirfd)
               ? -EBADF
               : result;
}

/* Finds the file, has the change allowed, and begins its record. */
static int prepare_change(struct call *call, unsigned how, struct target *ret_target,
                          struct journal_step *ret_step) {
    int result = find(call, ret_target);
    result = result < 0 ? result : permit(call, ret_target, ACCESS_WRITE);
    return result < 0 ? result : record_change(call, ret_step, ret_target, how);
}

/* The supervisor does the truncation, so the kernel would check the supervisor's limit on file size and not
 * the caller's. Returns true, having sent SIGXFSZ, if the caller's is exceeded. */
static bool passes_size_limit(struct call *call, const struct target *file, uint64_t size) {
    struct rlimit limit;
    struct stat now;
    if (prlimit(call->request->tid, RLIMIT_FSIZE, NULL, &limit) < 0 || size <= limit.rlim_cur ||
        (fstat(file->fd, &now) == 0 && size <= (uint64_t)now.st_size)) {
        return false;
    }
    tgkill(call_pid(call), call->request->tid, SIGXFSZ);
    return true;
}

long handle_truncate(struct call *call) {
    off_t size = (off_t)call->args.values[0];
    struct target file;
    int result = size < 0 ? -EINVAL : find(call, &file);
    if (result < 0) {
        return result;
    }
    if (!S_ISREG(file.info.stx_mode)) {
        return S_ISDIR(file.info.stx_mode) ? -EISDIR : -EINVAL;
    }
    result = permit(call, &file, ACCESS_WRITE);
    result = result < 0 ? result : linked_package_detach(call, &file);
    if (result < 0) {
        return result;
    }
    if (passes_size_limit(call, &file, (uint64_t)size)) {
        return -EFBIG;
    }
    struct journal_step step;
    result = record_change(call, &step, &file,
                           STEP_CONTENT | ((uint64_t)size < file.info.stx_size ? RECORDING_TRUNCATES : 0U));
    return result < 0 ? result : record_end(&step, or_errno(truncate(handle_link(file.fd).path, size)));
}

/* A run finds its guards at start, so closing a folder would hide those below it from the next one. */
static int permit_mode(struct call *call, const struct target *file, mode_t mode) {
    bool closes = S_ISDIR(file->info.stx_mode) && (~mode & (S_IRUSR | S_IXUSR));
    return closes ? permit_with_names_below(call, file) : permit(call, file, ACCESS_WRITE);
}

long handle_chmod(struct call *call) {
    struct target file;
    int result = find(call, &file);
    result = result < 0 ? result : permit_mode(call, &file, (mode_t)call->args.values[0]);
    if (result < 0 || S_ISLNK(file.info.stx_mode)) {
        return result < 0 ? result : -EOPNOTSUPP;
    }
    struct journal_step step;
    result = record_change(call, &step, &file, 0);
    return result < 0
               ? result
               : record_end(&step, or_errno(chmod(handle_link(file.fd).path, (mode_t)call->args.values[0])));
}

long handle_chown(struct call *call) {
    struct target file;
    struct journal_step step;
    int result = prepare_change(call, 0, &file, &step);
    return result < 0 ? result
                      : record_end(&step, or_errno(fchownat(file.fd, "", (uid_t)call->args.values[0],
                                                            (gid_t)call->args.values[1], AT_EMPTY_PATH)));
}

static int read_times(struct call *call, struct timespec times[2]) {
    if (call->row->operation == OP_UTIMENS) {
        return call_read(call, call->args.values[0], times, 2 * sizeof *times);
    }
    if (call->row->operation == OP_UTIME) {
        struct utimbuf seconds = {0};
        int result = call_read(call, call->args.values[0], &seconds, sizeof seconds);
        times[0] = (struct timespec){.tv_sec = seconds.actime};
        times[1] = (struct timespec){.tv_sec = seconds.modtime};
        return result;
    }
    struct timeval given[2] = {0};
    int result = call_read(call, call->args.values[0], given, sizeof given);
    for (int i = 0; i < 2; i++) {
        if (given[i].tv_usec < 0 || given[i].tv_usec >= US_PER_SECOND) {
            return -EINVAL;
        }
        times[i] = (struct timespec){given[i].tv_sec, given[i].tv_usec * NS_PER_US};
    }
    return result;
}

long handle_times(struct call *call) {
    struct timespec times[2] = {{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_NOW}};
    int result = call->args.values[0] ? read_times(call, times) : 0;
    if (result < 0 || (times[0].tv_nsec == UTIME_OMIT && times[1].tv_nsec == UTIME_OMIT)) {
        return result;
    }
    struct target file;
    struct journal_step step;
    result = prepare_change(call, STEP_TIMES, &file, &step);
    return result < 0 ? result : record_end(&step, or_errno(utimensat(file.fd, "", times, AT_EMPTY_PATH)));
}

/* The owner's bits, as an attribute would leave them. The first entry of an ACL sets them. */
static mode_t mode_from_attribute(const char *name, const void *value, size_t size) {
    const struct {
        struct posix_acl_xattr_header header;
        struct posix_acl_xattr_entry owner;
    } *acl = value;
    bool is_acl = strcmp(name, "system.posix_acl_access") == 0 && size >= sizeof *acl;
    return is_acl ? (mode_t)acl->owner.e_perm * S_IXUSR : S_IRWXU;
}

long handle_xattr(struct call *call) {
    const char *name = NULL;
    int result = call_read_string(call, call->args.values[0], XATTR_NAME_MAX + 1, &name);
    if (result < 0 || !name[0]) {
        return result < 0 && result != -ENAMETOOLONG ? result : -ERANGE;
    }
    size_t size = call->args.values[2];
    if (size > XATTR_SIZE_MAX) {
        return -E2BIG;
    }
    void *value = arena_alloc(call->arena, size);
    struct target file;
    struct journal_step step;
    if ((size && (result = call_read(call, call->args.values[1], value, size)) < 0) ||
        (result = find(call, &file)) < 0 ||
        (result = permit_mode(call, &file, mode_from_attribute(name, value, size))) < 0 ||
        (result = record_change(call, &step, &file, STEP_ATTRIBUTES)) < 0) {
        return result;
    }
    const struct handle_link link = handle_link(file.fd);
    return record_end(&step,
                      or_errno(call->row->operation == OP_REMOVEXATTR
                                   ? removexattr(link.path, name)
                                   : setxattr(link.path, name, value, size, (int)call->args.values[3])));
}

long handle_set_flags(struct call *call) {
    unsigned request = (unsigned)call->args.values[0];
    struct target file;
    int result = find(call, &file);
    if (result < 0) {
        return result;
    }
    if ((request != FS_IOC_SETFLAGS && request != FS_IOC_FSSETXATTR) ||
        (!S_ISREG(file.info.stx_mode) && !S_ISDIR(file.info.stx_mode))) {
        return -ENOTTY;
    }
    struct fsxattr value = {0};
    if ((result = call_read(call, call->args.values[1], &value,
                            request == FS_IOC_SETFLAGS ? sizeof(int) : sizeof value)) < 0 ||
        (result = permit(call, &file, ACCESS_WRITE)) < 0) {
        return result;
    }
    int fd = call_own(call, handle_reopen(file.fd, O_RDONLY | O_NONBLOCK, 0));
    if (fd >= 0 && request == FS_IOC_SETFLAGS && (value.fsx_xflags & FS_CASEFOLD_FL) &&
        !handle_folds_case(fd)) {
        call_refuse(call, arena_printf(call->arena, "the casefold flag for %s", file.real),
                    "it would give files other spellings, which no rule names", false);
        return -EPERM;
    }
    return fd < 0 ? fd : or_errno(ioctl(fd, request, &value));
}
