#include "policy/config/spelling.h"

#include <ctype.h>
#include <string.h>

#include "policy/base/text.h"
#include "policy/rules/ruleset.h"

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

const char *surface_hint(const char *name) {
    static const char *const families[] = {"path", "external_directory", NULL};
    if (surface_bit(name, ACCESS_READ) || strpbrk(name, "*?")) {
        return NULL;
    }
    const char *hint = spelling_hint(name, families);
    return hint ? hint : spelling_hint(name, SURFACE_NAMES);
}

bool surface_looks_like_pattern(const char *name) {
    return strpbrk(name, "/ ~$\\\"'()|") || name[0] == '.' || starts_with(name, "*.");
}

enum lookalike lookalike_of(uint32_t point) {
    static const struct {
        uint32_t first;
        uint32_t last;
        enum lookalike kind;
    } ranges[] = {
        {0x1b, 0x1b, LOOKALIKE_INVISIBLE},     {0xa0, 0xa0, LOOKALIKE_SPACE},
        {0xab, 0xab, LOOKALIKE_QUOTE},         {0xad, 0xad, LOOKALIKE_INVISIBLE},
        {0xb4, 0xb4, LOOKALIKE_QUOTE},         {0xb7, 0xb7, LOOKALIKE_DASH},
        {0xbb, 0xbb, LOOKALIKE_QUOTE},         {0x2000, 0x200a, LOOKALIKE_SPACE},
        {0x200b, 0x200f, LOOKALIKE_INVISIBLE}, {0x2010, 0x2015, LOOKALIKE_DASH},
        {0x2018, 0x201f, LOOKALIKE_QUOTE},     {0x2022, 0x2022, LOOKALIKE_DASH},
        {0x2028, 0x202e, LOOKALIKE_INVISIBLE}, {0x202f, 0x202f, LOOKALIKE_SPACE},
        {0x2032, 0x2033, LOOKALIKE_QUOTE},     {0x2039, 0x203a, LOOKALIKE_QUOTE},
        {0x205f, 0x205f, LOOKALIKE_SPACE},     {0x2060, 0x2069, LOOKALIKE_INVISIBLE},
        {0x2212, 0x2212, LOOKALIKE_DASH},      {0x2217, 0x2217, LOOKALIKE_STAR},
        {0x2236, 0x2236, LOOKALIKE_COLON},     {0x3000, 0x3000, LOOKALIKE_SPACE},
        {0x300c, 0x300f, LOOKALIKE_QUOTE},     {0xfe55, 0xfe55, LOOKALIKE_COLON},
        {0xfeff, 0xfeff, LOOKALIKE_INVISIBLE}, {0xff02, 0xff02, LOOKALIKE_QUOTE},
        {0xff07, 0xff07, LOOKALIKE_QUOTE},     {0xff0a, 0xff0a, LOOKALIKE_STAR},
        {0xff1a, 0xff1a, LOOKALIKE_COLON},
    };
    for (size_t i = 0; i < COUNT(ranges) && point >= ranges[i].first; i++) {
        if (point <= ranges[i].last) {
            return ranges[i].kind;
        }
    }
    return LOOKALIKE_NONE;
}

bool spelling_has(const char *text, enum lookalike kind) {
    while (*text) {
        if (*text >= ' ' && *text <= '~') {
            text++;
        } else if (lookalike_of(text_next_character(&text)) == kind) {
            return true;
        }
    }
    return false;
}

bool spelling_has_invisible(const char *text) {
    return spelling_has(text, LOOKALIKE_SPACE) || spelling_has(text, LOOKALIKE_INVISIBLE);
}

bool spelling_starts_with(const char *text, enum lookalike kind) {
    return lookalike_of(text_next_character(&text)) == kind;
}

bool spelling_ends_with(const char *text, enum lookalike kind) {
    return *text && spelling_starts_with(text + text_fit(text, strlen(text) - 1), kind);
}
