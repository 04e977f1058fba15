#include "policy/rules/anchors.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/path.h"

enum { MAX_LINKS = 40 };

struct anchor {
    const char *real;
    bool final;   /* there is nothing to look at below it */
    bool planted; /* a link on the way is one that a command could have made */
};

static struct anchor resolve(struct anchors *anchors, const char *path, int links);

/* What an entry of a real folder leads to. Each is looked at once, however many rules share it. */
static struct anchor follow(struct anchors *anchors, const char *entry, int links) {
    struct table_entry *known = table_put(&anchors->known, anchors->arena, entry);
    if (known->value) {
        return *(const struct anchor *)known->value;
    }
    struct anchor *anchor = known->value = arena_alloc(anchors->arena, sizeof *anchor);
    /* What the links of /proc name depends on who looks. */
    *anchor = (struct anchor){.real = entry, .final = links == MAX_LINKS || path_below(entry, "/proc")};
    char target[PATH_MAX];
    ssize_t size = anchor->final ? 0 : readlink(entry, target, sizeof target - 1);
    if (size > 0) {
        target[size] = '\0';
        *anchor = resolve(anchors, path_join(anchors->arena, path_parent(anchors->arena, entry), target),
                          links + 1);
        anchor->planted |= anchors->plantable(anchors->context, entry);
    } else if (size < 0) {
        anchor->final = errno != EINVAL;
    }
    return *anchor;
}

static struct anchor resolve(struct anchors *anchors, const char *path, int links) {
    const struct places *places = anchors->places;
    struct anchor anchor = {.real = path_below(path, places->home) ? places->home : "/"};
    anchor.real = path_below(path, places->cwd) ? places->cwd : anchor.real;
    const char *rest = path_below(path, anchor.real);
    while (*rest && !anchor.final) {
        size_t length = strcspn(rest, "/");
        bool planted = anchor.planted;
        size_t base = anchor.real[1] ? strlen(anchor.real) : 0;
        char *entry = arena_alloc(anchors->arena, base + length + 2);
        memcpy(stpcpy(mempcpy(entry, anchor.real, base), "/"), rest, length);
        anchor = follow(anchors, entry, links);
        anchor.planted |= planted;
        rest += length + (rest[length] == '/');
    }
    anchor.real = *rest ? path_join(anchors->arena, anchor.real, rest) : anchor.real;
    return anchor;
}

static void resolve_form(struct anchors *anchors, struct rule *rule, struct form form) {
    size_t length = form.literal;
    if (form.text[length]) {
        length = (size_t)((const char *)memrchr(form.text, '/', length) - form.text);
    }
    if (length == 0 || length >= PATH_MAX) {
        return;
    }
    char named[PATH_MAX];
    *(char *)mempcpy(named, form.text, length) = '\0';
    struct anchor anchor = resolve(anchors, path_join(anchors->arena, "/", named), 0);
    if (strcmp(anchor.real, named) != 0 && !(anchor.planted && rule->entry->action == ACTION_ALLOW)) {
        pattern_add(&rule->pattern, anchors->arena, anchor.real, form.text + length, form.running_only);
        if (rule->entry->action != ACTION_ALLOW) {
            path_trace(anchors->arena, "/", named, &anchors->links);
        }
    }
}

void anchors_resolve(struct anchors *anchors, struct ruleset *ruleset) {
    for (size_t i = 0; i < ruleset->count; i++) {
        const struct group *group = &ruleset->groups[i];
        for (size_t j = 0; !group->twin && group->surfaces & SURFACES_WITH_PATHS && j < group->count; j++) {
            struct rule *rule = &group->rules[j];
            for (size_t k = 0, count = rule->pattern.count; k < count; k++) {
                if (rule->pattern.forms[k].text[0] == '/') {
                    resolve_form(anchors, rule, rule->pattern.forms[k]);
                }
            }
        }
    }
}
