#include "supervisor/masks/protected_files.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/table.h"
#include "policy/decide/judge/surface.h"
#include "policy/discover/named_files.h"
#include "policy/knowledge/env_files.h"

/* The work is bounded, so that it does not grow with the project. */
enum {
    TOP_ENTRIES = 400,
    MOST_ENTRIES = 2000,
    PROBED_FOLDERS = 32,
    MOST_FILES = 256,
    LARGEST_FILE = 256 << 10
};

/* What tools fill, with others' files or with copies. */
static const char SKIPPED_FOLDERS[] = ". .. .git .hg node_modules site-packages vendor .venv venv "
                                      "__pycache__ .tox .cache .next .gradle target build dist";

struct walk {
    const struct policy *policy;
    struct arena *arena;
    const char **folders; /* breadth first, since most such files are near the top */
    size_t folder_count;
    size_t folders_read;
    size_t entries_read;
    const char **files;
    size_t file_count;
    struct table seen;
};

bool file_is_protected(const struct policy *policy, struct arena *arena, const char *real) {
    const struct arena before = *arena;
    const struct judge judge = {.policy = policy, .lookups = &DISK_LOOKUPS, .arena = arena};
    const struct subject subject = {.surface = PATH_SURFACE,
                                    .access = ACCESS_READ,
                                    .value = real,
                                    .reach = REACH_SPECIFIC,
                                    .running = true};
    struct decision decision;
    bool is_protected = surface_decide(&judge, &subject, &decision) &&
                        (decision.action != ACTION_ALLOW || decision.origin == ORIGIN_APPROVAL ||
                         decision.origin == ORIGIN_YOLO) &&
                        !env_pattern_misfits(decision.pattern, real, false);
    arena_rewind(arena, before);
    return is_protected;
}

static void add_if_protected(struct walk *walk, const char *path) {
    if (walk->file_count < MOST_FILES && file_is_protected(walk->policy, walk->arena, path) &&
        table_add(&walk->seen, walk->arena, path)) {
        ARENA_PUSH(walk->arena, walk->files, walk->file_count, path);
    }
}

static bool is_folder(const struct dirent *entry, const char *path) {
    struct stat info;
    return entry->d_type == DT_DIR ||
           (entry->d_type == DT_UNKNOWN && lstat(path, &info) == 0 && S_ISDIR(info.st_mode));
}

static void read_folder(struct walk *walk, const char *folder, bool descends) {
    DIR *stream = opendir(folder);
    if (!stream) {
        return;
    }
    for (const struct dirent *entry; walk->entries_read < MOST_ENTRIES && (entry = readdir(stream));
         walk->entries_read++) {
        char *path = arena_alloc(walk->arena, strlen(folder) + strlen(entry->d_name) + 2);
        stpcpy(stpcpy(stpcpy(path, folder), "/"), entry->d_name);
        if (is_folder(entry, path)) {
            if (descends && !word_in(entry->d_name, SKIPPED_FOLDERS)) {
                ARENA_PUSH(walk->arena, walk->folders, walk->folder_count, path);
            }
        } else {
            add_if_protected(walk, path);
        }
    }
    closedir(stream);
}

/* A package of a large repository may be found, but not listed. Returns whether every folder was. */
static bool read_top(struct walk *walk) {
    while (walk->folders_read < walk->folder_count && walk->entries_read < TOP_ENTRIES) {
        read_folder(walk, walk->folders[walk->folders_read++], true);
    }
    for (size_t i = walk->folders_read; i < walk->folder_count && i - walk->folders_read < PROBED_FOLDERS;
         i++) {
        const char *names = USUAL_ENV_FILES;
        for (const char *name; (name = next_word(walk->arena, &names));) {
            const char *path = path_join(walk->arena, walk->folders[i], name);
            if (access(path, F_OK) == 0) {
                add_if_protected(walk, path);
            }
        }
    }
    return walk->folders_read == walk->folder_count;
}

/* It has a symlink to each file, which makes adding one atomic. Runs cannot change it. */
static const char *folder_of_links(const struct policy *policy, struct arena *arena) {
    const struct places *places = policy_places(policy);
    return arena_printf(arena, "%s/masked/%s", places->state_dir, places->project_key);
}

void protected_file_remember(const struct policy *policy, struct arena *arena, const char *real) {
    const char *folder = folder_of_links(policy, arena);
    const char *link = arena_printf(arena, "%s/%jx", folder, (uintmax_t)table_hash(real));
    if (symlink(real, link) < 0 && errno == ENOENT && file_make_dirs(folder) == 0) {
        (void)!symlink(real, link);
    }
}

static void read_remembered(struct walk *walk) {
    DIR *stream = opendir(folder_of_links(walk->policy, walk->arena));
    for (const struct dirent *entry; stream && walk->file_count < MOST_FILES && (entry = readdir(stream));) {
        char real[PATH_MAX];
        ssize_t length = readlinkat(dirfd(stream), entry->d_name, real, sizeof real);
        const char *path = length > 0 ? arena_strndup(walk->arena, real, (size_t)length) : NULL;
        if (path && access(path, F_OK) == 0) {
            add_if_protected(walk, path);
        } else if (path) {
            unlinkat(dirfd(stream), entry->d_name, 0);
        }
    }
    if (stream) {
        closedir(stream);
    }
}

const char *const *protected_files(const struct policy *policy, struct arena *arena) {
    const struct places *places = policy_places(policy);
    struct walk walk = {.policy = policy, .arena = arena};
    ARENA_PUSH(arena, walk.folders, walk.folder_count, places->project);
    bool is_whole = read_top(&walk);
    walk.entries_read = 0;
    /* In a part of a larger repository, its .env is often at the top. */
    const char *others[] = {is_whole && path_below(places->cwd, places->project) ? NULL : places->cwd,
                            places->work_tree};
    for (size_t i = 0; i < COUNT(others); i++) {
        if (others[i] && strcmp(others[i], places->project) != 0) {
            read_folder(&walk, others[i], false);
        }
    }
    read_remembered(&walk);
    ARENA_PUSH(arena, walk.files, walk.file_count, NULL);
    return walk.files;
}

const char *protected_file_text(struct arena *arena, const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && info.st_size <= LARGEST_FILE ? named_files_text(arena, path) : NULL;
}
