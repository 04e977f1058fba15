#include "policy/knowledge/guards/guards.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/path.h"
#include "policy/base/table.h"
#include "policy/base/text.h"
#include "policy/knowledge/guards/guard_match.h"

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
    [GUARD_JOURNAL] = {ACTION_DENY, ACCESS_READ,
                       "it keeps removed files, for `permwrap undo` outside the sandbox"},
    [GUARD_CREDENTIALS] = {ACTION_ASK, READ_WRITE, "it may hold credentials"},
    [GUARD_START_UP] = {ACTION_ASK, ACCESS_WRITE, "it can make code run later, outside the sandbox"},
    [GUARD_SETTING] = {ACTION_ASK, ACCESS_WRITE, "it can make code run later, outside the sandbox"},
    [GUARD_AGENT_RULES] = {ACTION_ASK, ACCESS_WRITE,
                           "it steers an agent, and can make code run later, outside the sandbox"},
    [GUARD_SETTING_FOLDER] = {ACTION_ASK, ACCESS_WRITE,
                              "it can hold settings that make code run later, outside the sandbox"},
    [GUARD_SOCKET] = {ACTION_ASK, ACCESS_WRITE, "the service behind it starts programs outside the sandbox"},
    [GUARD_SCRIPT] = {ACTION_ASK, ACCESS_WRITE, "a hook or a setting runs it later, outside the sandbox"},
    [GUARD_GIT] = {ACTION_ASK, ACCESS_WRITE, "it can make git run code later, outside the sandbox"},
    [GUARD_GIT_NESTED] = {ACTION_ASK, ACCESS_WRITE, "it can make git run code later, outside the sandbox"},
    [GUARD_GIT_CONFIG] = {ACTION_ASK, ACCESS_WRITE,
                          "a setting in it can make git run code later, outside the sandbox"},
    [GUARD_KERNEL] = {ACTION_ASK, ACCESS_WRITE,
                      "it can make the kernel start or stop processes outside the sandbox"},
    [GUARD_RULE_ANCHOR] = {ACTION_ASK, ACCESS_WRITE, "a rule covers the files that this link leads to"},
};

struct guards {
    const struct places *places;
    const struct guard *_Atomic first;
    const struct guard *_Atomic first_keyless;
    _Atomic uint64_t keys[GUARD_KEYS / 64]; /* a bit for each that some guard has */
    atomic_bool is_complete;                /* no finder is waiting or at work */

    pthread_mutex_t lock; /* for all below; recursive, since a finder adds guards and may search them */
    struct arena arena;
    const struct guard *_Atomic *end;
    const struct guard *_Atomic *end_keyless;
    void (*finder)(struct guards *guards);
    bool is_running;    /* past start-up, where the same guard may be found again and again */
    struct table added; /* since then */
};

struct guards *guards_new(const struct places *places) {
    struct guards *guards = must_realloc(NULL, sizeof *guards);
    *guards = (struct guards){.places = places,
                              .is_complete = true,
                              .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
                              .end = &guards->first,
                              .end_keyless = &guards->first_keyless};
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

static bool is_device(const char *real) {
    return starts_with(real, "/dev/") &&
           (word_in(real, "/dev/null /dev/tty /dev/ptmx") || path_below(real, "/dev/pts"));
}

void guards_add(struct guards *guards, enum guard_kind kind, enum guard_extent extent, const char *path) {
    /* Settings and variables are pointed at /dev/null to turn them off. */
    if (strcmp(path, "/dev/null") == 0) {
        return;
    }
    pthread_mutex_lock(&guards->lock);
    if (!guards->is_running || is_new(guards, kind, extent, path)) {
        struct guard *guard = arena_alloc(&guards->arena, sizeof *guard);
        *guard = (struct guard){.kind = kind,
                                .extent = extent,
                                .path = arena_strdup(&guards->arena, path),
                                .length = strlen(path),
                                .initial = guard_initial(path),
                                .action = KINDS[kind].action,
                                .access = KINDS[kind].access,
                                .reason = KINDS[kind].reason};
        *guards->end = guard;
        guards->end = &guard->next;
        const int key = guard_project_key(guard, guards->places);
        if (key == GUARD_KEYLESS) {
            *guards->end_keyless = guard;
            guards->end_keyless = &guard->next_keyless;
        } else if (key >= 0) {
            guards->keys[key / 64] |= UINT64_C(1) << key % 64;
        }
    }
    pthread_mutex_unlock(&guards->lock);
}

void guards_add_resolved(struct guards *guards, enum guard_kind kind, enum guard_extent extent,
                         const char *real_base, const char *name) {
    /* The project's and HOME's own paths are real, and need not be looked up again. */
    const char *known[] = {guards->places->project, guards->places->home};
    for (size_t i = 0; i < COUNT(known) && name[0] == '/'; i++) {
        const char *below = path_below(name, known[i]);
        if (below && below[0] != '/') {
            real_base = known[i];
            name = below;
        }
    }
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
    if (strcmp(real, written) != 0) {
        guards_add(guards, kind, extent, real);
    }
    arena_free(&scratch);
}

void guards_add_list(struct guards *guards, enum guard_kind kind, const char *real_base, const char *names) {
    struct arena scratch = {0};
    bool may_hold_links = real_base && access(real_base, F_OK) == 0;
    for (const char *name; (name = next_word(&scratch, &names));) {
        if (may_hold_links) {
            guards_add_resolved(guards, kind, GUARD_TREE, real_base, name);
        } else {
            guards_add(guards, kind, GUARD_TREE, real_base ? path_join(&scratch, real_base, name) : name);
        }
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

bool guards_exempt(const struct guards *guards, const char *real) {
    return guard_is_off_after(guards->places, real, strchr(real, '\0'));
}

/* The same settings are checked out in an agent's work tree, where they name that tree's scripts. */
static void repeat_scripts_in(struct guards *guards, const char *real, const char *root_end) {
    struct arena scratch = {0};
    const char *root = arena_strndup(&scratch, real, (size_t)(root_end - real));
    pthread_mutex_lock(&guards->lock);
    bool is_new_tree = guards->is_complete && table_add(&guards->added, &guards->arena, root);
    for (const struct guard *guard = guards->first; is_new_tree && guard; guard = guard->next) {
        const char *inside =
            guard->kind == GUARD_SCRIPT ? path_below(guard->path, guards->places->project) : NULL;
        if (inside && !guard_after_agent_worktree(guards->places, guard->path)) {
            guards_add(guards, guard->kind, guard->extent, path_join(&scratch, root, inside));
        }
    }
    pthread_mutex_unlock(&guards->lock);
    arena_free(&scratch);
}

static const struct guard *first_for(struct guards *guards, const char *real, unsigned access) {
    /* `2>/dev/null` is no reason to read settings, and every bash opens /dev/tty. */
    if (!(access & ACCESS_WRITE) || is_device(real)) {
        return guards->first;
    }
    const struct guard *first = guards_first(guards, access);
    const char *root_end = guard_after_agent_worktree(guards->places, real);
    if (root_end) {
        repeat_scripts_in(guards, real, root_end);
    }
    return first;
}

/* Of the kinds that ask, some let certain changes pass. The more they do, the higher this is. */
static size_t leniency(const struct guard *guard) {
    static const enum guard_kind lenient[] = {GUARD_SETTING, GUARD_GIT_NESTED, GUARD_GIT_CONFIG,
                                              GUARD_SETTING_FOLDER};
    size_t rank = COUNT(lenient);
    while (rank > 0 && lenient[rank - 1] != guard->kind) {
        rank--;
    }
    return rank;
}

static bool has_key_on_path(const struct guards *guards, const char *below_project) {
    for (const char *at = below_project; at; at = strchr(at, '/')) {
        at += *at == '/';
        const int key = guard_name_key(at);
        if (guards->keys[key / 64] >> key % 64 & 1) {
            return true;
        }
    }
    return false;
}

const struct guard *guards_find(struct guards *guards, const char *real, unsigned access) {
    const struct guard_query query = guard_query_for(guards->places, real);
    const struct guard *weak = NULL;
    const struct guard *first = first_for(guards, real, access);
    const bool needs_all = !query.inside || has_key_on_path(guards, query.inside);
    /* Those that deny come first. */
    for (const struct guard *guard = needs_all ? first : guards->first_keyless; guard;
         guard = needs_all ? guard->next : guard->next_keyless) {
        if (!(guard->access & access) || (guard->initial && !(guard->initial & query.initials)) ||
            !guard_match(guard, &query)) {
            continue;
        }
        if (leniency(guard) == 0) {
            return guard;
        }
        weak = weak && leniency(weak) <= leniency(guard) ? weak : guard;
    }
    return weak;
}

bool guards_lie_below(struct guards *guards, const char *folder, unsigned access) {
    for (const struct guard *guard = first_for(guards, folder, access); guard; guard = guard->next) {
        if ((guard->access & access) && path_below(guard->path, folder)) {
            return true;
        }
    }
    return false;
}
