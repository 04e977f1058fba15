#include "policy/config/spelling.h"

#include <ctype.h>
#include <string.h>

static bool same(char left, char right) {
    return tolower((unsigned char)left) == tolower((unsigned char)right);
}

static bool within(const char *word, const char *known, int slips) {
    for (; *word && same(*word, *known); word++) {
        known++;
    }
    if (!*word && !*known) {
        return true;
    }
    if (slips == 0) {
        return false;
    }
    bool both = *word && *known;
    bool swapped = both && same(word[0], known[1]) && same(word[1], known[0]);
    return (*word && within(word + 1, known, slips - 1)) || (*known && within(word, known + 1, slips - 1)) ||
           (both && within(word + 1, known + 1, slips - 1)) ||
           (swapped && within(word + 2, known + 2, slips - 1));
}

bool spelling_is_near(const char *word, const char *known) {
    size_t length = strlen(known);
    return within(word, known, (length > 3) + (length > 7));
}

const char *spelling_hint(const char *word, const char *const *known) {
    while (*known && !spelling_is_near(word, *known)) {
        known++;
    }
    return *known;
}
