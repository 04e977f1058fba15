#include "supervisor/masks/protected_files.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "policy/base/file.h"
#include "policy/decide/judge/surface.h"
#include "policy/knowledge/env_files.h"

enum { QUICK_ENTRIES = 400, MOST_ENTRIES = 30000, MOST_FILES = 256, LIST_SECONDS = 60, LIST_LIMIT = 2 << 20 };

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
        } else if (walk->file_count < MOST_FILES && file_is_protected(walk->policy, walk->arena, path)) {
            ARENA_PUSH(walk->arena, walk->files, walk->file_count, path);
        }
    }
    closedir(stream);
}

/* Returns whether every folder has been read. */
static bool walk_on(struct walk *walk, size_t most_entries) {
    while (walk->folders_read < walk->folder_count && walk->entries_read < most_entries) {
        read_folder(walk, walk->folders[walk->folders_read++], true);
    }
    return walk->folders_read == walk->folder_count;
}

/* The list is the paths, each with its NUL. Runs cannot change it. */
static bool read_list(struct walk *walk, const char *list) {
    struct stat info;
    char *text = NULL;
    size_t length = 0;
    if (stat(list, &info) < 0 || (unsigned long)(time(NULL) - info.st_mtime) > LIST_SECONDS ||
        file_read(walk->arena, list, LIST_LIMIT, &text, &length) < 0) {
        return false;
    }
    for (const char *path = text; path < text + length; path += strlen(path) + 1) {
        if (file_is_protected(walk->policy, walk->arena, path)) {
            ARENA_PUSH(walk->arena, walk->files, walk->file_count, path);
        }
    }
    return true;
}

static void write_list(const struct walk *walk, size_t first, const char *list) {
    struct text text = {0};
    for (size_t i = first; i < walk->file_count; i++) {
        text_add_bytes(&text, walk->files[i], strlen(walk->files[i]) + 1);
    }
    file_replace(list, text_string(&text), text.length, 0600);
    text_free(&text);
}

const char *const *protected_files(const struct policy *policy, struct arena *arena) {
    const struct places *places = policy_places(policy);
    struct walk walk = {.policy = policy, .arena = arena};
    ARENA_PUSH(arena, walk.folders, walk.folder_count, places->project);
    const char *list = arena_printf(arena, "%s/protected/%s", places->state_dir, places->project_key);
    bool is_whole = walk_on(&walk, QUICK_ENTRIES);
    if (!is_whole && !read_list(&walk, list)) {
        size_t first = walk.file_count;
        walk_on(&walk, MOST_ENTRIES);
        write_list(&walk, first, list);
    }
    walk.entries_read = 0;
    /* In a part of a larger repository, its .env is often at the top. */
    const char *others[] = {is_whole && path_below(places->cwd, places->project) ? NULL : places->cwd,
                            places->work_tree};
    for (size_t i = 0; i < COUNT(others); i++) {
        if (others[i] && strcmp(others[i], places->project) != 0) {
            read_folder(&walk, others[i], false);
        }
    }
    ARENA_PUSH(arena, walk.files, walk.file_count, NULL);
    return walk.files;
}
