#include "supervisor/masks/values.h"

#include <ctype.h>
#include <string.h>

#include "policy/base/name_words.h"
#include "policy/base/text.h"
#include "policy/rules/stand_in.h"
#include "supervisor/audit/write/secrets.h"

enum { SHORTEST_WEAK = 3, SHORTEST_MIXED = 6, SHORTEST_WITH_SIGNS = 8, SHORTEST_PLAIN = 12, KEY_LENGTH = 16 };

static const char DEFAULTS[] =
    "password passwd pass pwd secret token key postgres postgresql mysql redis root admin user guest test "
    "changeme changeit dummy unused true false yes off none null undefined development production";
/* The last word of a name that is about a secret, or that has nothing to do with one. */
static const char ABOUT_SECRETS[] = "expiry expires expiration lifetime timeout issuer audience algorithm "
                                    "header prefix hasher backend provider "
                                    "enabled name user username host id version sha commit hash revision "
                                    "region bucket tag model path dir file "
                                    "email title signature";

struct makeup {
    size_t lower;
    size_t upper;
    size_t digits;
    size_t signs;   /* other than those that join words */
    size_t changes; /* between a letter and a digit, or to a capital inside a word */
    size_t longest_run;
};

static struct makeup makeup_of(struct piece value) {
    struct makeup makeup = {0};
    unsigned char before = ' ';
    for (size_t i = 0, run = 0; i < value.length; before = (unsigned char)value.at[i++]) {
        unsigned char byte = (unsigned char)value.at[i];
        makeup.lower += islower(byte) != 0;
        makeup.upper += isupper(byte) != 0;
        makeup.digits += isdigit(byte) != 0;
        makeup.signs += ispunct(byte) && !strchr("-_./:,", byte);
        run = isalnum(byte) ? run + 1 : 0;
        makeup.changes +=
            run > 1 && (!isdigit(byte) != !isdigit(before) || (isupper(byte) && islower(before)));
        makeup.longest_run = run > makeup.longest_run ? run : makeup.longest_run;
    }
    return makeup;
}

bool value_has_letter_and_digit(struct piece value) {
    const struct makeup makeup = makeup_of(value);
    return makeup.digits && makeup.lower + makeup.upper;
}

size_t value_longest_run(struct piece value) {
    return makeup_of(value).longest_run;
}

/* Random text changes at four places in ten, and camelCase at fewer than two. */
bool value_looks_random(struct piece value) {
    const struct makeup makeup = makeup_of(value);
    size_t letters = makeup.lower + makeup.upper;
    return letters + makeup.digits >= KEY_LENGTH &&
           (4 * makeup.changes >= letters + makeup.digits ||
            (makeup.longest_run >= KEY_LENGTH && letters && 3 * makeup.digits >= letters));
}

static bool holds(struct piece value, const char *word) {
    size_t length = strlen(word);
    for (size_t i = 0; i + length <= value.length; i++) {
        if ((value.at[i] | ' ') == (word[0] | ' ') && strncasecmp(value.at + i, word, length) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_default(struct piece value) {
    char word[KEY_LENGTH] = "";
    for (size_t i = 0; value.length < sizeof word && i < value.length; i++) {
        word[i] = (char)tolower((unsigned char)value.at[i]);
    }
    return value.length < SHORTEST_WEAK || word_in(word, DEFAULTS) || stand_in_is_in(value.at, value.length);
}

bool value_is_placeholder(struct piece value) {
    static const char *const hints[] = {"xxxxx",    "***", "...", "example", "placeholder", "your_", "your-",
                                        "yourpass", "${",  "$(",  "{{",      "#{",          "%s",    "%("};
    if (is_default(value) || strchr("<[{", value.at[0]) ||
        (value.at[0] == '$' && !isdigit((unsigned char)value.at[1]))) {
        return true;
    }
    for (size_t i = 0; i < COUNT(hints); i++) {
        if (holds(value, hints[i])) {
            return true;
        }
    }
    return false;
}

bool name_is_harmless(struct piece name) {
    char words[NAME_WORDS_SIZE];
    const char *last = name_split(words, name.at, name.length);
    return word_in(last, ABOUT_SECRETS) || word_in("public", words) || word_in("publishable", words);
}

bool name_is_of_secret(struct piece name) {
    return secret_name(name.at, name.length) && !name_is_harmless(name);
}

static enum secrecy strength_of(struct piece value) {
    const struct makeup makeup = makeup_of(value);
    bool has_letters = makeup.lower + makeup.upper;
    size_t needed = has_letters && makeup.digits  ? SHORTEST_MIXED
                    : has_letters && makeup.signs ? SHORTEST_WITH_SIGNS
                                                  : SHORTEST_PLAIN;
    return value.length >= needed ? SECRECY_STRONG : SECRECY_WEAK;
}

enum secrecy secrecy_of_password(struct piece password) {
    return value_is_placeholder(password) && !value_looks_random(password) ? SECRECY_NONE
           : is_default(password)                                          ? SECRECY_NONE
                                                                           : strength_of(password);
}

bool value_is_path(struct piece value) {
    bool is_rooted = value.at[0] == '/' || strncmp(value.at, "./", 2) == 0 ||
                     strncmp(value.at, "~/", 2) == 0 || strncmp(value.at, "../", 3) == 0;
    /* One key in 64 starts with a slash, if it is in base64. */
    return is_rooted && (memchr(value.at, '.', value.length) || !value_looks_random(value));
}

enum secrecy secrecy_of(struct piece name, struct piece value, bool is_in_protected_file) {
    if (is_default(value) || secret_is_reference(value.at, value.length) || name_is_harmless(name)) {
        return SECRECY_NONE;
    }
    if (secret_name(name.at, name.length)) {
        return value_is_path(value) ? SECRECY_NONE : strength_of(value);
    }
    if (!is_in_protected_file || memchr(value.at, ' ', value.length) || holds(value, "://") ||
        value_is_path(value)) {
        return SECRECY_NONE;
    }
    const struct makeup makeup = makeup_of(value);
    bool is_mixed = makeup.lower && makeup.upper && makeup.digits && value.length > SHORTEST_WITH_SIGNS + 1;
    return is_mixed || value_looks_random(value) ? SECRECY_STRONG : SECRECY_NONE;
}
