#include "policy/knowledge/guards.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "policy/base/path.h"
#include "policy/base/table.h"
#include "policy/base/text.h"

enum { READ_WRITE = ACCESS_READ | ACCESS_WRITE };

static const struct {
    enum action action;
    unsigned access;
    const char *reason;
} KINDS[] = {
    [GUARD_OWN_FILES] = {ACTION_DENY, ACCESS_WRITE,
                         "permwrap's policy, records and own files cannot be changed"},
    [GUARD_SESSIONS] = {ACTION_DENY, READ_WRITE, "prompts are answered here"},
    [GUARD_RENAME_LOCKS] = {ACTION_DENY, ACCESS_READ,
                            "a lock on it would hold up the renames of other commands"},
    [GUARD_CREDENTIALS] = {ACTION_ASK, READ_WRITE, "it may hold credentials"},
    [GUARD_START_UP] = {ACTION_ASK, ACCESS_WRITE, "it can make code run later, outside the sandbox"},
    [GUARD_SETTING] = {ACTION_ASK, ACCESS_WRITE, "it can make code run later, outside the sandbox"},
    [GUARD_SCRIPT] = {ACTION_ASK, ACCESS_WRITE, "a hook or a setting runs it later, outside the sandbox"},
    [GUARD_GIT] = {ACTION_ASK, ACCESS_WRITE, "it can make git run code later, outside the sandbox"},
    [GUARD_KERNEL] = {ACTION_ASK, ACCESS_WRITE,
                      "it can make the kernel start or stop processes outside the sandbox"},
    [GUARD_RULE_ANCHOR] = {ACTION_ASK, ACCESS_WRITE, "a rule covers the files that this link leads to"},
};

static const char PACKAGE_FOLDERS[] = "node_modules site-packages vendor";

struct guards {
    const struct places *places;
    const struct guard *_Atomic first;
    atomic_bool is_complete; /* no finder is waiting or at work */

    pthread_mutex_t lock; /* for all below; recursive, since a finder adds guards and may search them */
    struct arena arena;
    const struct guard *_Atomic *end;
    void (*finder)(struct guards *guards);
    bool is_running;    /* past start-up, where the same guard may be found again and again */
    struct table added; /* since then */
};

struct guards *guards_new(const struct places *places) {
    struct guards *guards = must_realloc(NULL, sizeof *guards);
    *guards = (struct guards){.places = places,
                              .is_complete = true,
                              .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
                              .end = &guards->first};
    return guards;
}

void guards_free(struct guards *guards) {
    if (guards) {
        arena_free(&guards->arena);
        free(guards);
    }
}

const struct places *guards_places(const struct guards *guards) {
    return guards->places;
}

static bool is_new(struct guards *guards, enum guard_kind kind, enum guard_extent extent, const char *path) {
    struct arena scratch = {0};
    bool added =
        table_add(&guards->added, &guards->arena, arena_printf(&scratch, "%d %d %s", kind, extent, path));
    arena_free(&scratch);
    return added;
}

void guards_add(struct guards *guards, enum guard_kind kind, enum guard_extent extent, const char *path) {
    pthread_mutex_lock(&guards->lock);
    if (!guards->is_running || is_new(guards, kind, extent, path)) {
        struct guard *guard = arena_alloc(&guards->arena, sizeof *guard);
        *guard = (struct guard){.kind = kind,
                                .extent = extent,
                                .path = arena_strdup(&guards->arena, path),
                                .length = strlen(path),
                                .action = KINDS[kind].action,
                                .access = KINDS[kind].access,
                                .reason = KINDS[kind].reason};
        *guards->end = guard;
        guards->end = &guard->next;
    }
    pthread_mutex_unlock(&guards->lock);
}

void guards_add_resolved(struct guards *guards, enum guard_kind kind, enum guard_extent extent,
                         const char *real_base, const char *name) {
    struct arena scratch = {0};
    const char *written = path_join(&scratch, real_base, name);
    struct path_links links = {0};
    const char *real = path_trace(&scratch, real_base, name, &links);
    guards_add(guards, kind, extent, written);
    for (size_t i = 0; i < links.count; i++) {
        if (strcmp(links.names[i], written) != 0) {
            guards_add(guards, kind, GUARD_ENTRY, links.names[i]);
        }
    }
    if (strcmp(real, written) != 0 && strcmp(real, "/dev/null") != 0) {
        guards_add(guards, kind, extent, real);
    }
    arena_free(&scratch);
}

void guards_defer(struct guards *guards, void (*finder)(struct guards *guards)) {
    guards->finder = finder;
    guards->is_complete = false;
    guards->is_running = true;
}

static void complete(struct guards *guards) {
    pthread_mutex_lock(&guards->lock);
    void (*finder)(struct guards *) = guards->finder;
    guards->finder = NULL;
    if (finder) {
        finder(guards);
        guards->is_complete = true;
    }
    pthread_mutex_unlock(&guards->lock);
}

const struct guard *guards_first(struct guards *guards, unsigned access) {
    if ((access & ACCESS_WRITE) && !guards->is_complete) {
        complete(guards);
    }
    return guards->first;
}

static const char *find_component(const char *path, const char *name, size_t length) {
    for (const char *at = path; (at = memmem(at, strlen(at), name, length)); at += length) {
        if ((at == path || at[-1] == '/') && (at[length] == '/' || at[length] == '\0')) {
            return at;
        }
    }
    return NULL;
}

/* Whether the part of a real path that ends at `end` lies where packages are unpacked. */
static bool is_exempt_up_to(const struct places *places, const char *real, const char *end) {
    const char *inside = path_below(real, places->project);
    if (!inside && (path_below(real, places->temp_dir) || path_below(real, places->cache_dir))) {
        return true;
    }
    for (const char *name = PACKAGE_FOLDERS; *name; name += strspn(name, " ")) {
        size_t length = strcspn(name, " ");
        const char *found = find_component(inside ? inside : real, name, length);
        if (found && found < end) {
            return true;
        }
        name += length;
    }
    return false;
}

bool guards_exempt(const struct guards *guards, const char *real) {
    return is_exempt_up_to(guards->places, real, strchr(real, '\0'));
}

static bool covers(const struct guards *guards, const struct guard *guard, const char *real, size_t length,
                   const char *inside) {
    if (guard->path[0] != '/') {
        const char *found = find_component(inside ? inside : real, guard->path, guard->length);
        return found && !is_exempt_up_to(guards->places, real, found);
    }
    if (length < guard->length) {
        return false;
    }
    char next = real[guard->length];
    if ((next && (guard->extent == GUARD_ENTRY || next != (guard->extent == GUARD_ROTATED ? '.' : '/'))) ||
        memcmp(real, guard->path, guard->length) != 0) {
        return false;
    }
    /* A project that lies in a settings folder, as an agent's work trees do, is there to be written. */
    return !(inside && guard->kind == GUARD_START_UP && path_below(guards->places->project, guard->path));
}

const struct guard *guards_find(struct guards *guards, const char *real, unsigned access) {
    size_t length = strlen(real);
    const char *inside = path_below(real, guards->places->project);
    /* `2>/dev/null` is no reason to read settings. */
    const struct guard *guard = strcmp(real, "/dev/null") == 0 ? guards->first : guards_first(guards, access);
    /* Those that deny come first, so the first match is the strictest. */
    while (guard && !((guard->access & access) && covers(guards, guard, real, length, inside))) {
        guard = guard->next;
    }
    return guard;
}

bool guards_lie_below(struct guards *guards, const char *folder, unsigned access) {
    for (const struct guard *guard = guards_first(guards, access); guard; guard = guard->next) {
        if ((guard->access & access) && path_below(guard->path, folder)) {
            return true;
        }
    }
    return false;
}
