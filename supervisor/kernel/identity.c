#include "supervisor/kernel/identity.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "supervisor/kernel/process.h"

#define BIT(capability) (UINT64_C(1) << (capability))

/* What root needs for ordinary work. No mounts, modules, devices, raw memory or raw packets. */
static const uint64_t KEPT = BIT(CAP_CHOWN) | BIT(CAP_DAC_OVERRIDE) | BIT(CAP_DAC_READ_SEARCH) |
                             BIT(CAP_FOWNER) | BIT(CAP_FSETID) | BIT(CAP_KILL) | BIT(CAP_SETGID) |
                             BIT(CAP_SETUID) | BIT(CAP_SETPCAP) | BIT(CAP_SETFCAP) |
                             BIT(CAP_NET_BIND_SERVICE) | BIT(CAP_IPC_LOCK) | BIT(CAP_SYS_PTRACE) |
                             BIT(CAP_SYS_NICE) | BIT(CAP_SYS_RESOURCE) | BIT(CAP_AUDIT_WRITE);

/* Narrows the permitted set to `permitted`, and makes `effective` of it effective. Returns what is permitted.
 */
static int64_t set_capabilities(uint64_t permitted, uint64_t effective) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct halves[2] = {0};
    if (syscall(SYS_capget, &header, halves) < 0) {
        return -errno;
    }
    if (!halves[0].permitted && !halves[1].permitted) {
        return 0;
    }
    for (int i = 0; i < 2; i++) {
        halves[i].permitted &= (uint32_t)(permitted >> 32 * i);
        halves[i].inheritable &= (uint32_t)(permitted >> 32 * i);
        halves[i].effective = halves[i].permitted & (uint32_t)(effective >> 32 * i);
    }
    if (syscall(SYS_capset, &header, halves) < 0) {
        return -errno;
    }
    return (int64_t)((uint64_t)halves[1].permitted << 32 | halves[0].permitted);
}

int identity_limit(void) {
    /* Under no_new_privs, an exec by root regains nothing that was not permitted. */
    int64_t left = set_capabilities(KEPT, KEPT);
    if (left < 0) {
        return (int)left;
    }
    return left != 0 || getuid() != geteuid() || getgid() != getegid();
}

/* The last of a line's four ids is the one for files. */
static unsigned file_id(const char *line) {
    char *end = NULL;
    unsigned long id = 0;
    for (int i = 0; i < 4; i++, line = end) {
        id = strtoul(line, &end, 10);
    }
    return (unsigned)id;
}

int identity_read(struct arena *arena, pid_t tid, struct identity *ret_identity) {
    const char *status = process_status(arena, tid);
    if (!status) {
        return -ESRCH;
    }
    struct identity identity = {
        .uid = file_id(process_field(status, "Uid")),
        .gid = file_id(process_field(status, "Gid")),
        .capabilities = process_number(status, "CapEff", 16),
    };
    const char *groups = process_field(status, "Groups");
    while (*(groups += strspn(groups, " \t")) >= '0' && *groups <= '9') {
        char *end = NULL;
        ARENA_PUSH(arena, identity.groups, identity.group_count, (gid_t)strtoul(groups, &end, 10));
        groups = end;
    }
    *ret_identity = identity;
    return 0;
}

static bool has_groups(const struct identity *identity) {
    gid_t own[256];
    int count = getgroups((int)COUNT(own), own);
    return count >= 0 && (size_t)count == identity->group_count &&
           (count == 0 || memcmp(own, identity->groups, (size_t)count * sizeof *own) == 0);
}

int identity_assume(const struct identity *identity) {
    /* libc's setgroups would change every thread. */
    if (set_capabilities(KEPT, KEPT) < 0 ||
        (!has_groups(identity) && syscall(SYS_setgroups, identity->group_count, identity->groups) < 0)) {
        return -EPERM;
    }
    setfsgid(identity->gid);
    setfsuid(identity->uid);
    /* These report no errors, but they do return the id that was in force. */
    if ((gid_t)setfsgid(identity->gid) != identity->gid || (uid_t)setfsuid(identity->uid) != identity->uid) {
        return -EPERM;
    }
    /* Reading the caller takes CAP_SYS_PTRACE once its ids differ; that opens no ordinary file. */
    return set_capabilities(KEPT, identity->capabilities | BIT(CAP_SYS_PTRACE)) < 0 ? -EPERM : 0;
}

int identity_settle(void) {
    uid_t uid = (uid_t)setfsuid((uid_t)-1);
    gid_t gid = (gid_t)setfsgid((gid_t)-1);
    if (uid == geteuid() && gid == getegid()) {
        return 0;
    }
    return set_capabilities(KEPT, KEPT) < 0 || syscall(SYS_setresgid, gid, gid, gid) < 0 ||
                   syscall(SYS_setresuid, uid, uid, uid) < 0
               ? -EPERM
               : 0;
}
