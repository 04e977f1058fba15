#include "policy/knowledge/needs.h"

#include <string.h>
#include <unistd.h>

#include "policy/base/text.h"
#include "policy/rules/ruling.h"
#include "policy/rules/wildcard.h"

const struct need NEEDS[] = {
    {"gpg-signing", "sign with gpg, through its agent",
     .reads = "~/.gnupg ~/.gnupg/gpg.conf ~/.gnupg/common.conf ~/.gnupg/pubring.kbx ~/.gnupg/pubring.gpg",
     .writes =
         "~/.gnupg/.#lk* ~/.gnupg/*.lock ~/.gnupg/trustdb.gpg ~/.gnupg/S.gpg-agent %r/gnupg/S.gpg-agent"},
    {0},
};

static bool is_listed(struct arena *arena, const struct places *places, const char *real, const char *list) {
    for (const char *pattern; list && (pattern = next_word(arena, &list));) {
        const char *rest = real;
        if (starts_with(pattern, "~/")) {
            rest = path_below(real, places->home);
            pattern += strlen("~/");
        } else if (starts_with(pattern, "%r/")) {
            rest = path_below(real, arena_printf(arena, "/run/user/%u", getuid()));
            pattern += strlen("%r/");
        }
        if (rest && wildcard_match(pattern, rest)) {
            return true;
        }
    }
    return false;
}

const struct need *need_of_path(struct arena *arena, const struct places *places, const char *real,
                                unsigned access) {
    for (const struct need *need = NEEDS; need->name; need++) {
        if (is_listed(arena, places, real, need->writes) ||
            (access == ACCESS_READ && is_listed(arena, places, real, need->reads))) {
            return need;
        }
    }
    return NULL;
}

const struct need *need_named(const char *name) {
    const struct need *need = NEEDS;
    while (need->name && !same_text(need->name, name)) {
        need++;
    }
    return need->name ? need : NULL;
}
