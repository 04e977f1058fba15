#include "policy/decide/files/moves.h"

#include <string.h>

#include "policy/base/path.h"
#include "policy/config/path_rules.h"
#include "policy/knowledge/guards/guards.h"

static bool is_star(const struct form *form, size_t position) {
    return position >= form->literal && form->text[position] == '*';
}

static void pass_stars(const struct form *form, bool *reached, size_t length) {
    for (size_t i = 0; i < length; i++) {
        reached[i + 1] |= reached[i] && is_star(form, i);
    }
}

/* The positions in a pattern that matching can have reached once it has consumed `prefix`. */
static bool *positions_after(struct arena *arena, const struct form *form, const char *prefix) {
    size_t length = strlen(form->text);
    bool *reached = arena_alloc(arena, length + 1);
    reached[0] = true;
    pass_stars(form, reached, length);
    for (; *prefix; prefix++) {
        for (size_t i = length + 1; i-- > 0;) {
            reached[i] = (reached[i] && is_star(form, i)) ||
                         (i > 0 && reached[i - 1] && !is_star(form, i - 1) && form->text[i - 1] == *prefix);
        }
        pass_stars(form, reached, length);
    }
    /* A star matches whatever the positions before it could still match. */
    for (size_t i = length; i-- > 0;) {
        if (reached[i] && is_star(form, i)) {
            memset(reached, 0, i);
            break;
        }
    }
    return reached;
}

static bool can_match_below(const struct form *form, const char *prefix) {
    size_t length = strlen(prefix);
    return strncmp(form->text, prefix, length < form->literal ? length : form->literal) == 0;
}

static bool form_is_kept(struct arena *arena, const struct form *form, const char *from, const char *to) {
    if (!can_match_below(form, from) && !can_match_below(form, to)) {
        return true;
    }
    return !strchr(form->text + form->literal, '?') &&
           memcmp(positions_after(arena, form, from), positions_after(arena, form, to),
                  strlen(form->text) + 1) == 0;
}

static bool rules_are_kept(const struct policy *policy, struct arena *arena, unsigned access,
                           const char *from, const char *to) {
    struct path_rule *rules = NULL;
    size_t count = policy_path_rules(policy, arena, access, &rules);
    from = arena_printf(arena, "%s/", from);
    to = arena_printf(arena, "%s/", to);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < rules[i].pattern.count; j++) {
            if (!form_is_kept(arena, &rules[i].pattern.forms[j], from, to)) {
                return false;
            }
        }
    }
    return true;
}

static bool guards_are_kept(struct guards *guards, const char *from, const char *to) {
    unsigned both = ACCESS_READ | ACCESS_WRITE;
    return !guards_lie_below(guards, from, both) && !guards_lie_below(guards, to, both) &&
           guards_exempt(guards, from) == guards_exempt(guards, to) &&
           guards_find(guards, from, ACCESS_READ) == guards_find(guards, to, ACCESS_READ) &&
           guards_find(guards, from, ACCESS_WRITE) == guards_find(guards, to, ACCESS_WRITE);
}

/* Within these trees only rules and guards tell paths apart. */
static bool share_a_tree(const struct places *places, const char *from, const char *to) {
    const char *trees[] = {places->project, places->temp_dir, places->project_cache};
    for (size_t i = 0; i < COUNT(trees); i++) {
        if (path_below(from, trees[i]) || path_below(to, trees[i])) {
            return path_below(from, trees[i]) && path_below(to, trees[i]);
        }
    }
    return false;
}

bool move_keeps_rules(const struct policy *policy, struct arena *arena, const char *from, const char *to) {
    return share_a_tree(policy_places(policy), from, to) &&
           guards_are_kept(policy_guards(policy), from, to) &&
           rules_are_kept(policy, arena, ACCESS_READ, from, to) &&
           rules_are_kept(policy, arena, ACCESS_WRITE, from, to);
}
