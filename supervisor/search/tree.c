#include "supervisor/search/tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "supervisor/kernel/clock.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/search/freshness.h"

/* Looking at a folder before and after the search costs about half as much as one trap. */
enum { FOLDERS_PER_OPEN = 2 };
/* Listing fewer folders again is quicker than writing the file. */
enum { WORTH_SAVING = 16 };

enum { MAX_SURVEY_MS = 500, STEPS_PER_LOOK = 16 };

struct tree_folder {
    const char *real;
    struct folder_listing *listing;
    bool may_be_skipped; /* by the searcher. It is surveyed all the same. */
};

struct walk {
    struct search_tree *tree;
    struct survey *survey;
    struct table known;
    size_t listed;
    size_t opens;
};

/* By the thread's own CPU time, so that a busy machine does not make a search give up its faster way. */
long survey_deadline(void) {
    return thread_time_ms() + MAX_SURVEY_MS;
}

/* Reading that clock takes a syscall. */
bool survey_is_overdue(struct survey *survey) {
    return ++survey->steps % STEPS_PER_LOOK == 0 && thread_time_ms() > survey->deadline_ms;
}

static const char *below_root(const struct search_tree *tree, const char *real) {
    const char *rest = real + strlen(tree->real);
    return rest[0] ? rest + 1 : ".";
}

static const char *inside(struct arena *arena, const char *folder, const char *name) {
    char *path = arena_alloc(arena, strlen(folder) + strlen(name) + 2);
    stpcpy(stpcpy(stpcpy(path, folder), "/"), name);
    return path;
}

static void withhold(struct walk *walk, const char *real) {
    struct arena *arena = walk->survey->arena;
    while (table_add(&walk->tree->withheld, arena, real) && !same_text(real, walk->tree->real)) {
        real = path_parent(arena, real);
    }
}

/* Landlock cannot close a folder to listing while the one above it is open. */
static bool take_entry(struct walk *walk, const struct tree_folder *folder, char kind, const char *name) {
    struct survey *survey = walk->survey;
    const char *real = inside(survey->arena, folder->real, name);
    if (kind == ENTRY_POINTER) {
        ARENA_PUSH(survey->arena, survey->pointing, survey->pointing_count, folder->real);
        return true;
    }
    bool is_folder = kind == ENTRY_FOLDER || kind == ENTRY_SUSPECT_FOLDER;
    enum search_ruling ruling = kind == ENTRY_FOLDER    ? SEARCH_ALLOW
                                : kind == ENTRY_SPECIAL ? SEARCH_WITHHOLD
                                                        : survey->weigh(survey->context, real, is_folder);
    if (is_folder) {
        bool may_be_skipped =
            folder->may_be_skipped || (survey->request && searcher_may_skip(survey->request, name));
        ARENA_PUSH(survey->arena, walk->tree->folders, walk->tree->count,
                   (struct tree_folder){.real = real, .may_be_skipped = may_be_skipped});
    } else if (ruling == SEARCH_WITHHOLD) {
        withhold(walk, real);
    }
    return is_folder ? ruling == SEARCH_ALLOW : ruling != SEARCH_UNSURE;
}

/* `listing` is one that is known to be current, or NULL. */
static bool visit(struct walk *walk, size_t index, struct folder_listing *listing) {
    struct survey *survey = walk->survey;
    if (!listing) {
        const char *real = walk->tree->folders[index].real;
        listing = listing_make(survey->arena, &survey->suspects, walk->tree->root,
                               below_root(walk->tree, real), real);
        table_put(&walk->known, survey->arena, real)->value = listing;
        walk->listed++;
    }
    walk->tree->folders[index].listing = listing;
    if (!listing || survey_is_overdue(survey)) {
        return false;
    }
    const struct tree_folder folder = walk->tree->folders[index]; /* the array moves as it grows */
    if (!folder.may_be_skipped) {
        walk->opens += 1 + (survey->request && survey->request->opens_files ? listing->files : 0);
    }
    for (const char *entry = listing_next(listing, NULL); *entry; entry = listing_next(listing, entry)) {
        if (!take_entry(walk, &folder, entry[0], entry + 1)) {
            return false;
        }
    }
    return true;
}

/* Visits those from `start` to `end` that the searcher may skip, or else the others. */
static bool visit_some(struct walk *walk, size_t start, size_t end, bool skipped) {
    struct search_tree *tree = walk->tree;
    struct arena *arena = walk->survey->arena;
    struct folder_listing **listings = NULL;
    size_t count = 0;
    for (size_t i = start; i < end; i++) {
        if (tree->folders[i].may_be_skipped == skipped) {
            const struct table_entry *known = table_find(&walk->known, tree->folders[i].real);
            ARENA_PUSH(arena, listings, count, known ? known->value : NULL);
        }
    }
    const size_t most = skipped ? FOLDERS_PER_OPEN * walk->opens : SIZE_MAX;
    if (count == 0 || tree->count > most) {
        return count == 0;
    }
    freshness_drop_stale(tree->root, tree->real, listings, count);
    for (size_t i = start; i < end; i++) {
        if (tree->folders[i].may_be_skipped == skipped &&
            (tree->count > most || !visit(walk, i, *listings++))) {
            return false;
        }
    }
    return true;
}

/* Each round takes the folders that the last one has found. */
static bool visit_all(struct walk *walk, bool skipped) {
    bool goes_on = true;
    for (size_t start = 0, end = 0; goes_on && start < walk->tree->count; start = end) {
        end = walk->tree->count;
        goes_on = visit_some(walk, start, end, skipped);
    }
    return goes_on;
}

bool search_tree_survey(struct search_tree *tree, struct survey *survey) {
    if (!listing_suits_disk(tree->root)) {
        return false;
    }
    const char *file = listings_file(survey->arena, survey->places, tree->real);
    struct walk walk = {tree, survey, .known = listings_load(survey->arena, file, &survey->suspects)};
    ARENA_PUSH(survey->arena, tree->folders, tree->count, (struct tree_folder){.real = tree->real});
    /* What the searcher may skip comes last, when it is known how much time there is to be won. */
    bool is_whole = visit_all(&walk, false) && visit_all(&walk, true);
    survey->opens += walk.opens;
    if (walk.listed >= WORTH_SAVING) {
        /* After a survey that was cut short, the next one can go on. A whole one shows what is gone. */
        struct table present = {0};
        for (size_t i = 0; is_whole && i < tree->count; i++) {
            table_put(&present, survey->arena, tree->folders[i].real)->value = tree->folders[i].listing;
        }
        listings_save(is_whole ? &present : &walk.known, file, &survey->suspects);
    }
    return is_whole;
}

/* A rule binds the file and not its name. If the name has gone to another, the folder's ctime tells. */
static bool grant_entries(const struct search_tree *tree, struct arena *arena,
                          const struct landlock *landlock, uint64_t rights, const char *real) {
    AUTO_FD int fd = open_limited(tree->root, below_root(tree, real), O_RDONLY | O_DIRECTORY | O_CLOEXEC,
                                  RESOLVE_NO_SYMLINKS);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder) {
        return false;
    }
    take_fd(&fd);
    bool granted = true;
    for (const struct dirent *entry; granted && (entry = readdir(folder));) {
        if ((entry->d_type == DT_REG || entry->d_type == DT_DIR) && !word_in(entry->d_name, ". ..") &&
            !table_find(&tree->withheld, inside(arena, real, entry->d_name))) {
            AUTO_FD int file = handle_open(dirfd(folder), entry->d_name, 0, RESOLVE_NO_SYMLINKS);
            granted = file >= 0 && landlock_grant_handle(landlock, file, rights);
        }
    }
    closedir(folder);
    return granted;
}

bool search_tree_grant(const struct search_tree *tree, struct arena *arena, const struct landlock *landlock,
                       uint64_t rights) {
    bool granted =
        landlock_grant_handle(landlock, tree->root, FS_READ_DIR | (tree->withheld.count ? 0 : rights));
    for (size_t i = 0; granted && tree->withheld.count && i < tree->count; i++) {
        if (table_find(&tree->withheld, tree->folders[i].real)) {
            granted = grant_entries(tree, arena, landlock, rights, tree->folders[i].real);
        }
    }
    return granted;
}

bool search_tree_is_unchanged(const struct search_tree *tree, struct arena *arena) {
    struct stat info;
    if (lstat(tree->real, &info) < 0 || !listing_is_current(tree->folders[0].listing, &info)) {
        return false; /* it has been moved, perhaps with a folder above it */
    }
    struct folder_listing **listings = NULL;
    size_t count = 0;
    while (count < tree->count) {
        struct folder_listing *listing = tree->folders[count].listing;
        ARENA_PUSH(arena, listings, count, listing);
    }
    return freshness_drop_stale(tree->root, tree->real, listings, count) == 0;
}
