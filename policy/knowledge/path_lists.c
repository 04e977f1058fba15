#include "policy/knowledge/path_lists.h"

#include <string.h>
#include <unistd.h>

#include "policy/base/text.h"
#include "policy/rules/wildcard.h"

static const char *in_runtime_folder(struct arena *arena, const struct places *places, const char *real) {
    const char *below = path_below(real, arena_printf(arena, "/run/user/%u", getuid()));
    bool is_set = !path_below(places->runtime_dir, places->state_dir);
    return !below && is_set ? path_below(real, path_parent(arena, places->runtime_dir)) : below;
}

bool path_is_listed(struct arena *arena, const struct places *places, const char *real, const char *list) {
    for (const char *pattern; list && (pattern = next_word(arena, &list));) {
        const char *rest = starts_with(pattern, "~/")    ? path_below(real, places->home)
                           : starts_with(pattern, "%c/") ? path_below(real, places->config_home)
                           : starts_with(pattern, "%r/") ? in_runtime_folder(arena, places, real)
                                                         : real;
        if (rest && wildcard_match(rest == real ? pattern : strchr(pattern, '/') + 1, rest)) {
            return true;
        }
    }
    return false;
}
