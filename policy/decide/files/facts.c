#include "policy/decide/files/facts.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "policy/base/text.h"
#include "policy/config/temp_files.h"
#include "policy/discover/git/tracker.h"
#include "policy/knowledge/toolchains.h"

/* These name a descriptor or a process of whoever opens them, so resolving them here would mislead. */
static bool depends_on_caller(const char *path) {
    return starts_with(path, "/dev/std") || path_below(path, "/dev/fd") || path_below(path, "/proc/self") ||
           path_below(path, "/proc/thread-self");
}

bool file_is_world_readable(struct arena *arena, const char *real, unsigned mode,
                            const struct baseline_entry *entry) {
    char *folder = arena_strdup(arena, real);
    for (char *slash; (mode & S_IROTH) && (slash = strrchr(folder, '/')) > folder + entry->length;) {
        *slash = '\0';
        struct stat info;
        if (lstat(folder, &info) < 0 || !(info.st_mode & S_IXOTH)) {
            return false;
        }
    }
    return mode & S_IROTH;
}

const char *file_temp_entry(struct arena *arena, const struct baseline *baseline, const char *real) {
    const struct baseline_entry *entry = baseline_find(baseline, real, ACCESS_WRITE);
    if (!entry || entry->extent != EXTENT_MADE) {
        return NULL;
    }
    return arena_strndup(arena, real, entry->length + 1 + strcspn(real + entry->length + 1, "/"));
}

static bool is_new_or_made_by_project(const struct judge *judge, const char *real) {
    const char *top = file_temp_entry(judge->arena, judge->baseline, real);
    struct statx info;
    if (top && statx(AT_FDCWD, top, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, &info) < 0) {
        return errno == ENOENT;
    }
    return top && temp_files_has(judge->arena, judge->baseline->places, top, &info);
}

/* Whether a name that nothing has could still lead its user to a file. */
static bool may_stand_for_another(const struct judge *judge, const struct file_facts *facts) {
    const char *real = facts->real;
    if (facts->route == ROUTE_TOOL) { /* tools try other spellings of spaces, quotes and accents */
        return real[strspn(real, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._+-")];
    }
    /* The shell would be refused the listing of a folder above the project without a prompt, and match
     * nothing. */
    const char *wildcard = strpbrk(real, "*?[");
    const char *listed =
        wildcard ? path_parent(judge->arena, arena_strndup(judge->arena, real, (size_t)(wildcard + 1 - real)))
                 : NULL;
    const char *to_project = listed ? path_below(policy_places(judge->policy)->project, listed) : NULL;
    return to_project && to_project[0];
}

void file_facts_look(const struct judge *judge, struct file_facts *facts) {
    struct stat info = {0};
    if (lstat(facts->real, &info) < 0 && (errno == ENOENT || errno == ENOTDIR) &&
        !depends_on_caller(facts->real) && !may_stand_for_another(judge, facts)) {
        facts->holds |= FACT_MISSING;
    }
    facts->holds |= S_ISDIR(info.st_mode) ? FACT_IS_FOLDER : 0U;
    const struct baseline_entry *entry =
        judge->baseline ? baseline_find(judge->baseline, facts->real, ACCESS_READ) : NULL;
    /* A command's calls are decided again when it makes them. A tool's are not, and its /proc/self is the
     * agent's. */
    if (facts->route == ROUTE_COMMAND) {
        facts->holds |= FACT_ONLY_USED | (depends_on_caller(facts->real) ? FACT_OWN_PROCESS : 0U);
    } else if (depends_on_caller(facts->real)) {
        return;
    }
    if (!entry && judge->baseline && !path_below(facts->real, judge->baseline->places->project) &&
        toolchains_need(judge->baseline->places, judge->arena, facts->real, facts->called, ACCESS_READ)) {
        facts->holds |= FACT_TOOLS_NEED_IT;
    }
    if (entry && (entry->extent == EXTENT_PUBLIC || entry->extent == EXTENT_SHARED)) {
        facts->holds |=
            file_is_world_readable(judge->arena, facts->real, info.st_mode, entry) ? FACT_WORLD_READABLE : 0U;
    } else if (entry && entry->extent == EXTENT_MADE) {
        facts->holds |= is_new_or_made_by_project(judge, facts->real) ? FACT_MADE_BY_RUN : 0U;
    }
}

struct file_facts file_facts_of_typed(const struct judge *judge, enum file_route route,
                                      const struct typed_path *path) {
    const char *text = path->path ? path->path : path->typed;
    bool climbs = path_climbs(text, false);
    struct file_facts facts = {.route = route, .typed = path->typed};
    if (text[0] != '/' && !path->base) {
        facts.holds = climbs ? FACT_CLIMBS | FACT_MISSING : FACT_MISSING;
        return facts;
    }
    const char *base = text[0] == '/' ? "" : path->base;
    facts.called = path_join(judge->arena, base, text);
    /* After a symlink, ".." is the parent of its target. */
    const char *whole = climbs ? arena_printf(judge->arena, "%s/%s", base, text) : facts.called;
    facts.real =
        depends_on_caller(facts.called) ? facts.called : judge->lookups->resolve(judge->arena, whole);
    file_facts_look(judge, &facts);
    return facts;
}

struct git_facts git_facts_of(const struct judge *judge, const char *real, enum git_effect effect) {
    struct git_facts facts = {.effect = effect};
    bool is_stream = !real || real[0] != '/' || path_below(real, "/proc") ||
                     (path_below(real, "/dev") && !path_below(real, "/dev/shm"));
    if (effect != GIT_EFFECT_NONE && !is_stream) {
        const char *git_dir = NULL;
        if (effect == GIT_EFFECT_UNKNOWN) { /* whoever judges the content has just done so */
            git_tracker_survey(policy_git(judge->policy), real);
        }
        facts.file = git_tracker_classify(policy_git(judge->policy), judge->arena, real, NULL, &git_dir);
    }
    return facts;
}
