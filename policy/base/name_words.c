#include "policy/base/name_words.h"

#include <ctype.h>

const char *name_split(char words[NAME_WORDS_SIZE], const char *name, size_t length) {
    if (length > LONGEST_SPLIT_NAME) {
        name += length - LONGEST_SPLIT_NAME;
        length = LONGEST_SPLIT_NAME;
    }
    char *end = words;
    const char *last = words;
    for (size_t i = 0; i < length; i++) {
        unsigned char letter = (unsigned char)name[i];
        if (!isalpha(letter)) {
            continue;
        }
        unsigned char before = i ? (unsigned char)name[i - 1] : 0;
        if (end > words && (!isalpha(before) || (islower(before) && isupper(letter)))) {
            *end++ = ' ';
            last = end;
        }
        *end++ = (char)tolower(letter);
    }
    *end = '\0';
    return last;
}
