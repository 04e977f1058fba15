#include "policy/decide/file_facts.h"

#include "policy/base/text.h"

/* These name a descriptor or a process of whoever opens them, so resolving them here would mislead. */
static bool depends_on_caller(const char *path) {
    return starts_with(path, "/dev/std") || path_below(path, "/dev/fd") || path_below(path, "/proc/self") ||
           path_below(path, "/proc/thread-self");
}

struct file_facts file_facts_of_typed(const struct judge *judge, enum file_route route,
                                      const struct typed_path *path) {
    const char *text = path->path ? path->path : path->typed;
    bool climbs = path_climbs(text, false);
    struct file_facts facts = {.route = route, .typed = path->typed};
    if (text[0] != '/' && !path->base) {
        facts.holds = climbs ? FACT_CLIMBS : 0;
        return facts;
    }
    const char *base = text[0] == '/' ? "" : path->base;
    facts.called = path_join(judge->arena, base, text);
    /* After a symlink, ".." is the parent of its target. */
    const char *whole = climbs ? arena_printf(judge->arena, "%s/%s", base, text) : facts.called;
    facts.real =
        depends_on_caller(facts.called) ? facts.called : judge->lookups->resolve(judge->arena, whole);
    return facts;
}
