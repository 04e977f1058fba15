#include "policy/knowledge/guards/guard_match.h"

#include <fnmatch.h>
#include <string.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/knowledge/guards/project_settings.h"

static const char PACKAGE_FOLDERS[] = "node_modules site-packages vendor";

static uint64_t initial_bit(const char *name) {
    return 1ULL << (((unsigned char)name[0] * 31U + (name[0] ? (unsigned char)name[1] : 0U)) % 64);
}

uint64_t guard_initial(const char *guard_path) {
    const char *name = guard_path[0] == '/' ? path_basename(guard_path) : guard_path;
    /* A one-letter name may go on with a slash or a dot. */
    return strcspn(name, "/*?[@") < 2 ? 0 : initial_bit(name);
}

struct guard_query guard_query_for(const struct places *places, const char *real) {
    struct guard_query query = {places, real, strlen(real), path_below(real, places->project), 0};
    for (const char *at = real; (at = strchr(at, '/'));) {
        query.initials |= initial_bit(++at);
    }
    return query;
}

/* The length of the first of the space-separated `folders` that `path` starts with, or 0. */
static size_t starts_with_folder(const char *path, const char *folders) {
    for (size_t length = 0; *folders; folders += length + strspn(folders + length, " ")) {
        length = strcspn(folders, " ");
        if (strncmp(path, folders, length) == 0 && (path[length] == '/' || !path[length])) {
            return length;
        }
    }
    return 0;
}

static const char *next_component(const char *at) {
    at = strchrnul(at, '/');
    return at + (*at == '/');
}

bool guard_is_off_after(const struct places *places, const char *real, const char *end) {
    const char *inside = path_below(real, places->project);
    if (!inside && (path_below(real, places->temp_dir) || path_below(real, places->cache_dir))) {
        return true;
    }
    for (const char *at = inside ? inside : real; at < end; at = next_component(at)) {
        if (starts_with_folder(at, PACKAGE_FOLDERS)) {
            return true;
        }
    }
    return false;
}

const char *guard_after_agent_worktree(const struct places *places, const char *real) {
    const char *inside = path_below(real, places->project);
    size_t length = inside ? starts_with_folder(inside, AGENT_WORKTREE_FOLDERS) : 0;
    return length && inside[length] ? strchrnul(inside + length + 1, '/') : NULL;
}

/* memmem fills a table first, which takes longer than this does for a path. */
static bool has_bytes(const char *text, const char *bytes, size_t length) {
    while (length && (text = strchr(text, bytes[0])) && strncmp(text, bytes, length) != 0) {
        text++;
    }
    return text != NULL;
}

static size_t match_floating(const struct guard *guard, const struct guard_query *query) {
    /* In the project, a socket with a service's name is a test's. */
    if (guard->kind == GUARD_SOCKET && query->inside) {
        return 0;
    }
    int flags = FNM_PATHNAME | (guard->extent == GUARD_TREE ? FNM_LEADING_DIR : 0);
    const char *start = query->inside ? query->inside : query->real;
    const bool is_tail = guard->path[0] == '*';
    const char *literal = guard->path + is_tail;
    const size_t literal_length = strcspn(literal, "*?[\\");
    /* One search spares a deep path a test at each of its levels. */
    if (is_tail && !has_bytes(start, literal, literal_length)) {
        return 0;
    }
    for (const char *at = start; *at; at = next_component(at)) {
        if ((is_tail || (*at == guard->path[0] && strncmp(at, literal, literal_length) == 0)) &&
            fnmatch(guard->path, at, flags) == 0) {
            const char *named = starts_with_folder(at, SHARED_SETTING_FOLDERS) ? next_component(at) : at;
            return guard_is_off_after(query->places, query->real, at)
                       ? 0
                       : (size_t)(strchrnul(named, '/') - query->real);
        }
    }
    return 0;
}

static bool covers_absolute(const struct guard *guard, const struct guard_query *query) {
    if (query->length < guard->length) {
        return false;
    }
    char next = query->real[guard->length];
    if ((next && (guard->extent == GUARD_ENTRY || next != (guard->extent == GUARD_ROTATED ? '.' : '/'))) ||
        memcmp(query->real, guard->path, guard->length) != 0) {
        return false;
    }
    /* A project that lies in a settings folder, as an agent's work trees do, is there to be written. */
    bool is_settings =
        guard->kind == GUARD_START_UP || guard->kind == GUARD_SETTING || guard->kind == GUARD_AGENT_RULES;
    return !(query->inside && is_settings && path_below(query->places->project, guard->path));
}

enum { KEY_LETTERS = 3 };

int guard_name_key(const char *name) {
    unsigned key = 0;
    for (size_t i = 0; i < KEY_LETTERS && name[i]; i++) {
        key = key * 31 + (unsigned char)name[i];
    }
    return (int)(key % GUARD_KEYS);
}

int guard_project_key(const struct guard *guard, const struct places *places) {
    const char *name = guard->path;
    if (name[0] == '/') {
        if (starts_with(places->project, name)) {
            return GUARD_KEYLESS;
        }
        name = path_below(name, places->project) ? path_basename(name) : NULL;
    } else if (name[0] == '@' || guard->kind == GUARD_SOCKET) {
        name = NULL;
    }
    return !name                                   ? GUARD_NOT_IN_PROJECT
           : strcspn(name, "/*?[\\") < KEY_LETTERS ? GUARD_KEYLESS
                                                   : guard_name_key(name);
}

size_t guard_match(const struct guard *guard, const struct guard_query *query) {
    if (guard->path[0] == '/') {
        return covers_absolute(guard, query) ? guard->length : 0;
    }
    if (guard->path[0] == '@') {
        /* Some programs pad an abstract name with NULs, which show as @. */
        bool is_same = starts_with(query->real, guard->path) &&
                       !query->real[guard->length + strspn(query->real + guard->length, "@")];
        return query->real[0] == '@' && (is_same || fnmatch(guard->path, query->real, 0) == 0) ? query->length
                                                                                               : 0;
    }
    return match_floating(guard, query);
}
