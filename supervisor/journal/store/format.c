#include "supervisor/journal/store/format.h"

#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <time.h>

#include "policy/base/path.h"
#include "supervisor/kernel/handle.h"

static const int64_t NS_PER_SECOND = 1000000000;
/* overlayfs copies a file to its upper layer at the first change, which gives it a new time of birth. */
static bool has_steady_births = true;

int64_t journal_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

/* Stored checksums and names depend on this. */
static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

uint32_t journal_checksum(const void *bytes, size_t length, uint32_t so_far) {
    uint64_t hash = mix(so_far, length + 1);
    uint64_t word = 0;
    size_t at = 0;
    for (; at + sizeof word <= length; at += sizeof word) {
        memcpy(&word, (const char *)bytes + at, sizeof word);
        hash = mix(hash, word);
    }
    word = 0;
    memcpy(&word, (const char *)bytes + at, length - at);
    hash = mix(hash, word);
    return (uint32_t)hash;
}

uint32_t record_checksum(const struct record_head *head, const char *path, const char *other) {
    struct record_head fixed = *head;
    fixed.checksum = 0;
    fixed.outcome = 0;
    uint32_t sum = journal_checksum(path, head->path_length, journal_checksum(&fixed, sizeof fixed, 0));
    return journal_checksum(other, head->other_length, sum);
}

bool record_needs_outcome(enum record_kind kind) {
    return kind == RECORD_REMOVE || kind == RECORD_MOVE || kind == RECORD_EXCHANGE;
}

void state_examine_disk(const char *project) {
    struct arena arena = {0};
    struct statfs disk = {0};
    while (statfs(project, &disk) < 0 && project[0] && project[1]) {
        project = path_parent(&arena, project);
    }
    arena_free(&arena);
    has_steady_births = disk.f_type != OVERLAYFS_SUPER_MAGIC;
}

struct file_state state_of(const struct statx *info) {
    bool is_device = S_ISCHR(info->stx_mode) || S_ISBLK(info->stx_mode);
    /* Inode numbers are used again, and a disk may get another number when it is mounted again. */
    bool has_birth = has_steady_births && (info->stx_mask & STATX_BTIME);
    uint64_t origin =
        has_birth ? mix(mix(0, (uint64_t)info->stx_btime.tv_sec), info->stx_btime.tv_nsec) : device_of(info);
    return (struct file_state){.id = mix(mix(0, info->stx_ino), origin),
                               .size = is_device ? makedev(info->stx_rdev_major, info->stx_rdev_minor)
                                                 : info->stx_size,
                               .changed = info->stx_ctime.tv_sec * NS_PER_SECOND + info->stx_ctime.tv_nsec,
                               .modified_seconds = info->stx_mtime.tv_sec,
                               .modified_nanoseconds = info->stx_mtime.tv_nsec,
                               .mode = info->stx_mode,
                               .links = info->stx_nlink,
                               .uid = info->stx_uid,
                               .gid = info->stx_gid};
}

int state_read(int folder, const char *name, struct file_state *ret_state) {
    struct statx info;
    int result = handle_stat(folder, name, &info);
    if (result == 0) {
        *ret_state = state_of(&info);
    }
    return result;
}

bool state_has_same_time(const struct file_state *one, const struct file_state *other) {
    return one->modified_seconds == other->modified_seconds &&
           one->modified_nanoseconds == other->modified_nanoseconds;
}

bool state_is_newer(const struct file_state *state, int64_t time) {
    const int64_t seconds = time / NS_PER_SECOND;
    return state->modified_seconds != seconds ? state->modified_seconds > seconds
                                              : state->modified_nanoseconds > time % NS_PER_SECOND;
}

bool state_has_same_access(const struct file_state *one, const struct file_state *other) {
    return one->mode == other->mode && one->uid == other->uid && one->gid == other->gid;
}

bool state_has_same_content(const struct file_state *one, const struct file_state *other) {
    return one->size == other->size && state_has_same_time(one, other);
}

bool state_is_same(const struct file_state *one, const struct file_state *other) {
    bool has_content = S_ISREG(one->mode) || S_ISLNK(one->mode);
    return state_has_same_access(one, other) && (!has_content || state_has_same_content(one, other));
}

uint64_t state_version(const struct file_state *state) {
    return mix(mix(mix(state->id, state->size), (uint64_t)state->modified_seconds),
               state->modified_nanoseconds);
}

static struct kept_name kept_name(char letter, uint64_t number) {
    struct kept_name name;
    snprintf(name.text, sizeof name.text, "%c%016" PRIx64, letter, number);
    return name;
}

struct kept_name kept_copy_name(uint64_t version) {
    return kept_name('c', version);
}

struct kept_name kept_link_name(uint64_t id) {
    return kept_name('l', id);
}
