#include "supervisor/search/listing.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/text.h"
#include "policy/knowledge/searchers.h"
#include "supervisor/kernel/handle.h"

enum { NS_PER_SECOND = 1000000000, WORD = sizeof(uint64_t), NAP_US = 500, MOST_NAPS = 50 };
enum { FORMAT = 1, KEPT_FILES = 32, MAX_FILE_BYTES = 32 << 20 };

static int64_t nanoseconds(struct timespec time) {
    return (int64_t)time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

/* A change in the same tick of the clock as the last one could leave ctime as it is, so let that tick pass.
 */
static bool await_next_tick(struct timespec changed) {
    int64_t settled =
        nanoseconds(changed) + (changed.tv_nsec ? 0 : NS_PER_SECOND); /* some disks count seconds */
    for (int naps = 0; naps < MOST_NAPS; naps++) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME_COARSE, &now);
        if (nanoseconds(now) > settled) {
            return true;
        }
        usleep(NAP_US);
    }
    return false;
}

struct lister {
    const struct suspects *suspects;
    struct text path; /* the folder's, with a slash */
    bool is_all_suspect;
    struct text record;
    uint32_t files;
};

static bool is_suspect(struct lister *lister, const char *name) {
    if (!lister->is_all_suspect && !suspects_may_have_name(lister->suspects, name)) {
        return false;
    }
    size_t length = lister->path.length;
    text_add(&lister->path, name);
    bool found = suspects_have(lister->suspects, lister->path.data);
    lister->path.length = length;
    return found;
}

static void add_entry(struct lister *lister, char kind, const char *name) {
    text_add_bytes(&lister->record, &kind, 1);
    text_add_bytes(&lister->record, name, strlen(name) + 1);
}

static void examine(struct lister *lister, const char *name, unsigned char type) {
    if (name[0] == '.' && (same_text(name, ".git") || (type == DT_LNK && word_in(name, IGNORE_FILES)))) {
        add_entry(lister, ENTRY_POINTER, name);
    }
    if (type == DT_DIR) {
        if (!word_in(name, ". ..")) {
            add_entry(lister, is_suspect(lister, name) ? ENTRY_SUSPECT_FOLDER : ENTRY_FOLDER, name);
        }
    } else if (type == DT_REG) {
        lister->files++;
        if (is_suspect(lister, name)) {
            add_entry(lister, ENTRY_SUSPECT_FILE, name);
        }
    } else if (type != DT_LNK) {
        add_entry(lister, ENTRY_SPECIAL, name);
    }
}

static bool examine_all(struct lister *lister, int folder) {
    _Alignas(struct dirent64) char buffer[32 << 10];
    ssize_t size = 0;
    while ((size = getdents64(folder, buffer, sizeof buffer)) > 0) {
        const struct dirent64 *entry = NULL;
        for (ssize_t at = 0; at < size; at += entry->d_reclen) {
            entry = (const struct dirent64 *)(buffer + at);
            if (entry->d_type == DT_UNKNOWN) {
                return false;
            }
            examine(lister, entry->d_name, entry->d_type);
        }
    }
    return size == 0;
}

struct folder_listing *listing_make(struct arena *arena, const struct suspects *suspects, int root,
                                    const char *below, const char *real) {
    AUTO_FD int folder = open_limited(root, below, O_RDONLY | O_DIRECTORY | O_CLOEXEC,
                                      RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV | RESOLVE_BENEATH);
    struct stat info;
    if (folder < 0 || fstat(folder, &info) < 0 || !await_next_tick(info.st_ctim)) {
        return NULL;
    }
    struct lister lister = {.suspects = suspects, .is_all_suspect = suspects_may_have_name(suspects, real)};
    text_add(&lister.path, real);
    text_add(&lister.path, "/");
    text_add_bytes(&lister.record, real, strlen(real) + 1);
    struct folder_listing *listing = NULL;
    if (examine_all(&lister, folder)) {
        size_t size = (sizeof *listing + lister.record.length + WORD) / WORD * WORD;
        listing = arena_alloc(arena, size);
        *listing = (struct folder_listing){info.st_dev, info.st_ino, nanoseconds(info.st_ctim), lister.files,
                                           (uint32_t)size};
        memcpy(listing->text, lister.record.data, lister.record.length);
    }
    text_free(&lister.path);
    text_free(&lister.record);
    return listing;
}

bool listing_is_current(const struct folder_listing *listing, const struct stat *info) {
    return listing->device == info->st_dev && listing->inode == info->st_ino &&
           listing->changed_ns == nanoseconds(info->st_ctim);
}

const char *listing_next(const struct folder_listing *listing, const char *entry) {
    return strchr(entry ? entry : listing->text, '\0') + 1;
}

bool listing_suits_disk(int folder) {
    static const unsigned long suitable[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC,  BTRFS_SUPER_MAGIC,
                                             TMPFS_MAGIC,      F2FS_SUPER_MAGIC, OVERLAYFS_SUPER_MAGIC};
    struct statfs disk;
    struct statx info;
    if (fstatfs(folder, &disk) < 0 || handle_stat(folder, "", &info) < 0 ||
        handle_filesystem(folder, &info) != FILESYSTEM_PLAIN) {
        return false;
    }
    for (size_t i = 0; i < COUNT(suitable); i++) {
        if ((unsigned long)disk.f_type == suitable[i]) {
            return true;
        }
    }
    return false;
}

const char *listings_file(struct arena *arena, const struct places *places, const char *root) {
    return arena_printf(arena, "%s/searches/%02u", places->state_dir,
                        (unsigned)(table_hash(root) % KEPT_FILES));
}

/* The file ends with this, so that one that a crash has left incomplete is not believed. */
static uint64_t checksum(const char *bytes, size_t length, const struct suspects *suspects) {
    uint64_t sum = suspects->hash + FORMAT;
    for (size_t at = 0; at < length; at += WORD) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, WORD);
        sum = (sum ^ word) * UINT64_C(0x9e3779b97f4a7c15) + 1;
        sum ^= sum >> 32;
    }
    return sum;
}

struct table listings_load(struct arena *arena, const char *file, const struct suspects *suspects) {
    struct table listings = {0};
    char *bytes = NULL;
    size_t length = 0;
    if (file_read(arena, file, MAX_FILE_BYTES, &bytes, &length) < 0 || length < WORD || length % WORD) {
        return listings;
    }
    length -= WORD;
    uint64_t sum = checksum(bytes, length, suspects);
    for (size_t at = memcmp(bytes + length, &sum, WORD) == 0 ? 0 : length; at < length;) {
        struct folder_listing *listing = (struct folder_listing *)(bytes + at);
        table_put(&listings, arena, listing->text)->value = listing;
        at += listing->size;
    }
    return listings;
}

void listings_save(const struct table *listings, const char *file, const struct suspects *suspects) {
    struct text bytes = {0};
    for (size_t i = 0; i < listings->capacity; i++) {
        const struct folder_listing *listing = listings->slots[i].value;
        if (listings->slots[i].key && listing) {
            text_add_bytes(&bytes, (const char *)listing, listing->size);
        }
    }
    uint64_t sum = checksum(bytes.data, bytes.length, suspects);
    text_add_bytes(&bytes, (const char *)&sum, WORD);
    if (bytes.length <= MAX_FILE_BYTES) {
        file_replace(file, bytes.data, bytes.length, S_IRUSR | S_IWUSR);
    }
    text_free(&bytes);
}
