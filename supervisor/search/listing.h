/*
 * What a search needs to know of one folder, and a file that keeps such listings from one search to the next.
 *
 * A listing holds for as long as its folder keeps its ctime. The kernel sets that whenever a name is added,
 * removed or replaced, before the name can be opened, and no program can set it back.
 */
#pragma once

#include "policy/base/table.h"
#include "policy/decide/files/suspects.h"

struct stat;

/* The entries that a listing names. It only counts the other files. */
enum {
    ENTRY_FOLDER = 'd',
    ENTRY_SUSPECT_FOLDER = 'D',
    ENTRY_SUSPECT_FILE = 'F',
    ENTRY_SPECIAL = 's', /* a FIFO, a socket or a device, which reading could change */
    ENTRY_POINTER = 'p', /* an ignore file that is a symlink, or a .git, which can lead to one */
};

struct folder_listing {
    uint64_t device;
    uint64_t inode;
    int64_t changed_ns;
    uint32_t files;
    uint32_t size; /* with all that follows, a multiple of 8 */
    /* The folder's real path, then a kind and a name for each entry, each with a NUL, and then one more NUL.
     */
    char text[];
};

/* Lists `below` in the open folder `root`, which is `real`. NULL if that fails, or if ctime cannot be relied
 * on. */
struct folder_listing *listing_make(struct arena *arena, const struct suspects *suspects, int root,
                                    const char *below, const char *real);
bool listing_is_current(const struct folder_listing *listing, const struct stat *info);
/* With NULL, the first entry. The last is followed by "". */
const char *listing_next(const struct folder_listing *listing, const char *entry);
/* Whether a folder lies on a disk that only this kernel changes, and that keeps ctime as described. */
bool listing_suits_disk(int folder);

/* The file for a tree. Others may share it, and then replace its content. */
const char *listings_file(struct arena *arena, const struct places *places, const char *root);
/* Maps real paths to listings. Empty if the file is missing, damaged or made for other suspects. */
struct table listings_load(struct arena *arena, const char *file, const struct suspects *suspects);
void listings_save(const struct table *listings, const char *file, const struct suspects *suspects);
