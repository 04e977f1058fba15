#include "policy/knowledge/path_lists.h"

#include <string.h>
#include <unistd.h>

#include "policy/base/text.h"
#include "policy/rules/wildcard.h"

static const char *in_runtime_folder(struct arena *arena, const struct places *places, const char *real) {
    const char *below = starts_with(real, "/run/user/")
                            ? path_below(real, arena_printf(arena, "/run/user/%u", getuid()))
                            : NULL;
    bool is_set = !path_below(places->runtime_dir, places->state_dir);
    return !below && is_set ? path_below(real, path_parent(arena, places->runtime_dir)) : below;
}

bool path_is_listed(struct arena *arena, const struct places *places, const char *real, const char *list) {
    const char *in_home = list ? path_below(real, places->home) : NULL;
    for (const char *end; list; list = *end ? end + 1 : NULL) {
        end = strchrnul(list, ' ');
        const char *rest = list[0] == '~'   ? in_home
                           : list[0] != '%' ? real
                           : list[1] == 'c' ? path_below(real, places->config_home)
                                            : in_runtime_folder(arena, places, real);
        const char *pattern = list[0] == '~' || list[0] == '%' ? strchr(list, '/') + 1 : list;
        if (rest && strncmp(pattern, rest, strcspn(pattern, "*? ")) == 0 &&
            wildcard_match(arena_strndup(arena, pattern, (size_t)(end - pattern)), rest)) {
            return true;
        }
    }
    return false;
}
