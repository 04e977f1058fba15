#include "policy/rules/anchors.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/path.h"

enum { MAX_LINKS = 40 };

struct anchor {
    const char *real;
    bool missing;
    bool planted; /* a link on the way is one that a command could have made */
};

/* Not inlined: its buffer would be part of every level of the recursion below. */
__attribute__((noinline)) static const char *read_link(struct arena *arena, const char *path) {
    char target[PATH_MAX];
    ssize_t size = readlink(path, target, sizeof target);
    return size > 0 ? arena_strndup(arena, target, (size_t)size) : NULL;
}

/* Like path_resolve, but each folder is looked at once however many rules share it. */
static struct anchor resolve(struct anchors *anchors, const char *path, int links) {
    if (path_below(anchors->places->home, path) || path_below(anchors->places->cwd, path)) {
        return (struct anchor){.real = path};
    }
    const struct table_entry *known = table_find(&anchors->known, path);
    if (known) {
        return *(const struct anchor *)known->value;
    }
    struct arena *arena = anchors->arena;
    const struct anchor parent = resolve(anchors, path_parent(arena, path), links);
    struct anchor *anchor = arena_alloc(arena, sizeof *anchor);
    *anchor = parent;
    anchor->real = path_join(arena, parent.real, path_basename(path));
    table_put(&anchors->known, arena, path)->value = anchor;
    /* What the links of /proc and /dev/fd name depends on who looks. */
    if (parent.missing || links == MAX_LINKS || path_below(anchor->real, "/proc")) {
        return *anchor;
    }
    const char *target = read_link(arena, anchor->real);
    if (!target) {
        anchor->missing = errno != EINVAL;
        return *anchor;
    }
    bool planted = parent.planted || anchors->plantable(anchors->context, anchor->real);
    *anchor = resolve(anchors, path_join(arena, parent.real, target), links + 1);
    anchor->planted |= planted;
    return *anchor;
}

static void resolve_form(struct anchors *anchors, struct rule *rule, struct form form) {
    size_t length = form.literal;
    if (form.text[length]) {
        length = (size_t)((const char *)memrchr(form.text, '/', length) - form.text);
    }
    if (length == 0 || length >= PATH_MAX) {
        return;
    }
    const char *named = arena_strndup(anchors->arena, form.text, length);
    struct anchor anchor = resolve(anchors, path_join(anchors->arena, "/", named), 0);
    if (strcmp(anchor.real, named) != 0 && !(anchor.planted && rule->entry->action == ACTION_ALLOW)) {
        pattern_add(&rule->pattern, anchors->arena, anchor.real, form.text + length, form.running_only);
    }
}

void anchors_resolve(struct anchors *anchors, struct ruleset *ruleset) {
    for (size_t i = 0; i < ruleset->count; i++) {
        const struct group *group = &ruleset->groups[i];
        for (size_t j = 0; group->surfaces & SURFACES_WITH_PATHS && j < group->count; j++) {
            struct rule *rule = &group->rules[j];
            for (size_t k = 0, count = rule->pattern.count; k < count; k++) {
                if (rule->pattern.forms[k].text[0] == '/') {
                    resolve_form(anchors, rule, rule->pattern.forms[k]);
                }
            }
        }
    }
}
