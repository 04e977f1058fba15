#include "policy/knowledge/workspace.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/text.h"
#include "policy/rules/ruling.h"
#include "policy/rules/wildcard.h"

enum { MAX_MANIFEST_BYTES = 1 << 20 };

#define JS_READS                                                                                             \
    "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml .pnpmfile.?js yarn.lock .yarn/* .pnp.* bun.lock* " \
    "tsconfig*.json jsconfig*.json *.config.js *.config.?js *.config.ts *.config.?ts *.config.json "         \
    "vitest.workspace.* .babelrc* .swcrc .eslintrc* .eslintignore .prettierrc* .prettierignore biome.json* " \
    "turbo.json nx.json lerna.json patches/* types/*"

/* Lists are separated by spaces. Patterns match a path from the root. */
static const struct workspace_kind {
    const char *marker;   /* the file that makes a folder a root, */
    const char *mention;  /* if it holds this text */
    const char *manifest; /* the file that makes a folder below the root a package */
    const char *reads;    /* besides the names that the baseline allows in every folder above the project */
    const char *writes;   /* what a plain build changes. Installing packages is more than that, and asks. */
} KINDS[] = {
    /* pnpm chooses its store by linking a temporary file. */
    {"pnpm-workspace.yaml", "", "package.json", JS_READS, "_tmp_*_*"},
    {"package.json", "\"workspaces\"", "package.json", JS_READS, ""},
    {"Cargo.toml", "[workspace", "Cargo.toml", "src/* build.rs", "Cargo.lock target target/*"},
    {"go.work", "", "go.mod", "go.sum vendor/*", "go.work.sum"},
    {"pyproject.toml", "[tool.uv.workspace]", "pyproject.toml", "uv.lock .venv/* src/* conftest.py README*",
     ".venv/.lock"},
};

/* In HOME or in a folder like /tmp, a stray manifest would make a workspace of unrelated things. */
static bool may_be_root(const struct places *places, const char *folder) {
    struct stat info;
    return !path_below(places->home, folder) &&
           (!places->work_tree || path_below(folder, places->work_tree)) && stat(folder, &info) == 0 &&
           !(info.st_mode & S_ISVTX);
}

static bool is_root_of(const struct workspace_kind *kind, struct arena *arena, const char *folder) {
    const struct arena before = *arena;
    const char *marker = path_join(arena, folder, kind->marker);
    struct stat info;
    char *text = NULL;
    bool is_root = stat(marker, &info) == 0 && S_ISREG(info.st_mode) &&
                   file_read(arena, marker, MAX_MANIFEST_BYTES, &text, NULL) == 0 &&
                   strstr(text, kind->mention);
    arena_rewind(arena, before);
    return is_root;
}

static bool is_in_package(const struct workspace_kind *kind, struct arena *arena, const char *root,
                          const char *real) {
    for (const char *folder = real; strcmp(folder, root) != 0; folder = path_parent(arena, folder)) {
        if (access(path_join(arena, folder, kind->manifest), F_OK) == 0) {
            return true;
        }
    }
    return false;
}

/* cargo makes `target` under a temporary name, with only a tag in it. A folder of the user's holds more. */
static bool is_new_target(struct arena *arena, const char *root, const char *below) {
    static const char tag[] = "CACHEDIR.TAG";
    size_t length = strcspn(below, "/");
    if (!starts_with(below, "target") || length != strlen("targetXXXXXX") ||
        (below[length] && strcmp(below + length + 1, tag) != 0)) {
        return false;
    }
    DIR *folder = opendir(path_join(arena, root, arena_strndup(arena, below, length)));
    if (!folder) {
        return errno == ENOENT;
    }
    const struct dirent *entry = NULL;
    while ((entry = readdir(folder)) && (word_in(entry->d_name, ". ..") || same_text(entry->d_name, tag))) {
    }
    closedir(folder);
    return !entry;
}

/* Tools find the packages by listing folders. */
static bool is_needed(const struct workspace_kind *kind, struct arena *arena, const char *root,
                      const char *real, unsigned access) {
    const char *below = path_below(real, root);
    if (wildcard_in(below, kind->writes) ||
        (word_in("target", kind->writes) && is_new_target(arena, root, below))) {
        return true;
    }
    struct stat info;
    return access == ACCESS_READ &&
           (wildcard_in(below, kind->reads) || is_in_package(kind, arena, root, real) ||
            (stat(real, &info) == 0 && S_ISDIR(info.st_mode)));
}

bool workspace_needs(const struct places *places, struct arena *arena, const char *real, unsigned access) {
    for (const char *root = path_parent(arena, places->project);
         places->has_project && may_be_root(places, root); root = path_parent(arena, root)) {
        for (size_t i = 0; path_below(real, root) && i < COUNT(KINDS); i++) {
            if (is_root_of(&KINDS[i], arena, root) && is_needed(&KINDS[i], arena, root, real, access)) {
                return true;
            }
        }
    }
    return false;
}

const char *workspace_root(const struct places *places, struct arena *arena) {
    const char *found = NULL;
    for (const char *root = path_parent(arena, places->project);
         places->has_project && may_be_root(places, root); root = path_parent(arena, root)) {
        for (size_t i = 0; found != root && i < COUNT(KINDS); i++) {
            found = is_root_of(&KINDS[i], arena, root) ? root : found;
        }
    }
    return found;
}
