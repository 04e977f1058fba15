#include "supervisor/kernel/identity.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/capability.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "supervisor/kernel/process.h"

#define BIT(capability) (UINT64_C(1) << (capability))

enum { CAPABILITY_BITS = 64 };

/* What root needs for ordinary work. No mounts, modules, devices, raw memory or raw packets. */
static const uint64_t KEPT = BIT(CAP_CHOWN) | BIT(CAP_DAC_OVERRIDE) | BIT(CAP_DAC_READ_SEARCH) |
                             BIT(CAP_FOWNER) | BIT(CAP_FSETID) | BIT(CAP_KILL) | BIT(CAP_SETGID) |
                             BIT(CAP_SETUID) | BIT(CAP_SETPCAP) | BIT(CAP_SETFCAP) |
                             BIT(CAP_NET_BIND_SERVICE) | BIT(CAP_IPC_LOCK) | BIT(CAP_SYS_PTRACE) |
                             BIT(CAP_SYS_NICE) | BIT(CAP_SYS_RESOURCE) | BIT(CAP_AUDIT_WRITE);

static int narrow(cap_t sets, uint64_t effective) {
    bool had_any = false;
    bool has_any = false;
    for (cap_value_t capability = 0; capability < CAPABILITY_BITS; capability++) {
        cap_flag_value_t permitted = CAP_CLEAR;
        cap_get_flag(sets, capability, CAP_PERMITTED, &permitted);
        bool keeps = permitted == CAP_SET && (KEPT & BIT(capability));
        had_any |= permitted == CAP_SET;
        has_any |= keeps;
        if (!(KEPT & BIT(capability))) {
            cap_set_flag(sets, CAP_PERMITTED, 1, &capability, CAP_CLEAR);
            cap_set_flag(sets, CAP_INHERITABLE, 1, &capability, CAP_CLEAR);
        }
        cap_set_flag(sets, CAP_EFFECTIVE, 1, &capability,
                     keeps && (effective & BIT(capability)) ? CAP_SET : CAP_CLEAR);
    }
    return had_any && cap_set_proc(sets) < 0 ? -errno : has_any;
}

/*
 * Drops every capability outside KEPT, and of the rest makes only those in `effective` effective. Returns 1
 * if any is left, 0 or -errno. This changes the calling thread alone, as long as libpsx is not linked in.
 */
static int set_capabilities(uint64_t effective) {
    cap_t sets = cap_get_proc();
    int result = sets ? narrow(sets, effective) : -errno;
    cap_free(sets);
    return result;
}

int identity_limit(void) {
    /* Under no_new_privs, an exec by root regains nothing that was not permitted. */
    int left = set_capabilities(KEPT);
    if (left < 0) {
        return left;
    }
    return left != 0 || getuid() != geteuid() || getgid() != getegid();
}

/* A Uid or Gid line of /proc/PID/status has four ids. File access is checked against the last. */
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
    if (set_capabilities(KEPT) < 0 ||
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
    return set_capabilities(identity->capabilities | BIT(CAP_SYS_PTRACE)) < 0 ? -EPERM : 0;
}

int identity_settle(void) {
    uid_t uid = (uid_t)setfsuid((uid_t)-1);
    gid_t gid = (gid_t)setfsgid((gid_t)-1);
    if (uid == geteuid() && gid == getegid()) {
        return 0;
    }
    return set_capabilities(KEPT) < 0 || syscall(SYS_setresgid, gid, gid, gid) < 0 ||
                   syscall(SYS_setresuid, uid, uid, uid) < 0
               ? -EPERM
               : 0;
}
