#include "policy/judge/file.h"

#include <string.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/loaded.h"

/* These name a descriptor or a process of whoever opens them, so resolving them here would mislead. */
static bool depends_on_caller(const char *path) {
    return starts_with(path, "/dev/std") || path_below(path, "/dev/fd") || path_below(path, "/proc/self") ||
           path_below(path, "/proc/thread-self");
}

static bool is_external(const struct places *places, const char *real) {
    static const char *const streams[] = {"/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr"};
    for (size_t i = 0; real[1] == 'd' && i < COUNT(streams); i++) {
        if (strcmp(real, streams[i]) == 0) {
            return false;
        }
    }
    return !path_below(real, places->project);
}

/* Whether a path has a ".." component; with `after_name`, one that undoes part of the path itself. */
static bool climbs(const char *path, bool after_name) {
    while (after_name && (starts_with(path, "./") || starts_with(path, "../"))) {
        path = strchr(path, '/') + 1;
    }
    return strstr(path, "/../") || ends_with(path, "/..") ||
           (!after_name && (starts_with(path, "../") || strcmp(path, "..") == 0));
}

static struct file_names name_file(const struct places *places, const struct file_request *request) {
    struct file_names names = {.real = request->real,
                               .spellings = {request->real},
                               .running = !request->typed,
                               .external = is_external(places, request->real),
                               .baseline = request->baseline};
    const char *called =
        request->called && !same_text(request->called, request->real) ? request->called : NULL;
    if (!request->typed) {
        names.suspects[0] = called;
        return names;
    }
    names.spellings[1] = called;
    if (climbs(request->typed, true)) {
        /* `src/../.env` must not pass for something in `src/`. */
        names.suspects[0] = request->typed;
    } else if (!same_text(request->typed, called ? called : request->real)) {
        names.spellings[called ? 2 : 1] = request->typed;
    }
    return names;
}

struct file_names file_names_typed(const struct judge *judge, const struct typed_path *path) {
    const char *text = path->path ? path->path : path->typed;
    if (text[0] != '/' && !path->base) {
        return (struct file_names){.spellings = {path->typed}, .external = climbs(text, false)};
    }
    const char *base = text[0] == '/' ? "" : path->base;
    struct file_request request = {.called = path_join(judge->arena, base, text), .typed = path->typed};
    /* After a symlink, ".." is the parent of its target. */
    const char *whole =
        climbs(text, false) ? arena_printf(judge->arena, "%s/%s", base, text) : request.called;
    request.real =
        depends_on_caller(request.called) ? request.called : judge->lookups->resolve(judge->arena, whole);
    return name_file(judge->policy->places, &request);
}

struct subject file_subject(const struct file_names *names, const char *surface) {
    return (struct subject){.surface = surface,
                            .value = names->spellings[0],
                            .spellings = names->spellings,
                            .suspects = names->suspects,
                            .running = names->running};
}

/* How much of a path a rule must spell out to name what the guard protects. */
static size_t guarded_length(const struct guard *guard, const char *real) {
    size_t length = guard->length;
    for (const char *at = real; guard->path[0] != '/' && (at = strstr(at + 1, guard->path));) {
        if (at[-1] == '/' && (at[guard->length] == '/' || !at[guard->length])) {
            length = (size_t)(at - real) + guard->length;
        }
    }
    return length;
}

static bool yields(const struct judge *judge, const struct guard *guard, const char *real, unsigned access) {
    static const char *const surfaces[] = {"path", "external_directory"};
    for (size_t i = 0; guard->action == ACTION_ASK && i < COUNT(surfaces); i++) {
        const struct subject subject = {
            .surface = surfaces[i], .access = access, .value = real, .reach = REACH_NAMED, .running = true};
        if (surface_allows_by_name(judge, &subject, guarded_length(guard, real))) {
            return true;
        }
    }
    return false;
}

static void judge_guard(const struct judge *judge, const char *real, unsigned access, struct ruling *ruling) {
    const struct guard *guard = guards_find(&judge->policy->guards, real, access);
    if (!guard || yields(judge, guard, real, access)) {
        return;
    }
    struct decision decision = {.action = guard->action,
                                .access = access,
                                .surface = "path",
                                .value = real,
                                .pattern = guard->path,
                                .origin = "guard",
                                .reason = guard->reason};
    surface_apply_approvals(judge, &decision);
    ruling_add(ruling, judge->arena, &decision);
}

static void judge_access(const struct judge *judge, const struct file_names *names, unsigned access,
                         struct ruling *ruling) {
    struct subject subject = file_subject(names, "path");
    subject.access = access;
    subject.reach = names->baseline ? REACH_NAMED : REACH_RULES;
    surface_judge(judge, &subject, ruling);

    subject.surface = "external_directory";
    if (!names->baseline) {
        subject.reach = names->infrastructure ? REACH_SPECIFIC : REACH_DEFAULT;
    }
    struct decision decision;
    if (names->external && surface_decide(judge, &subject, &decision) &&
        (!names->infrastructure || decision.action == ACTION_DENY)) {
        ruling_add(ruling, judge->arena, &decision);
    }
    if (names->real) {
        judge_guard(judge, names->real, access, ruling);
    }
}

void file_judge(const struct judge *judge, const struct file_names *names, unsigned access,
                struct ruling *ruling) {
    for (unsigned one = ACCESS_READ; one <= ACCESS_WRITE; one <<= 1) {
        if (access & one) {
            judge_access(judge, names, one, ruling);
        }
    }
}

void judge_file(const struct judge *judge, const struct file_request *request, struct ruling *ruling) {
    const struct file_names names = name_file(judge->policy->places, request);
    file_judge(judge, &names, request->access, ruling);
}

void judge_typed_path(const struct judge *judge, const struct typed_path *path, struct ruling *ruling) {
    const struct file_names names = file_names_typed(judge, path);
    file_judge(judge, &names, path->access, ruling);
}
