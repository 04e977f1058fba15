#include "policy/knowledge/tool_fields.h"

#include <string.h>

#include "policy/base/name_words.h"
#include "policy/base/text.h"

/* A field's last word says what it holds. The others may say what is done with it. */
static const char PATH_WORDS[] =
    "path paths pathname filepath file files filename filenames dir dirs directory "
    "directories folder folders cwd workdir destination dest dst attachment "
    "attachments";
static const char SOURCE_WORDS[] = "script input attachment attachments template image cwd workdir";
static const char TEXT_WORDS[] =
    "text content contents string str body prompt description message summary title subject label header "
    "question questions answer answers options todos plan reason instruction query q pattern patterns glob "
    "regex include exclude ignore filter command cmd code script comment note value line lines form";

static const char READING_WORDS[] =
    "read get list search find view show stat info tree open load fetch parse analyze check upload send";
static const char WRITING_WORDS[] =
    "write edit create update set save move rename delete remove replace insert append patch copy download";

static bool has_word_of(const char *words, const char *list) {
    char copy[NAME_WORDS_SIZE];
    stpcpy(copy, words);
    for (char *rest = copy, *word; (word = strsep(&rest, " "));) {
        if (word_in(word, list)) {
            return true;
        }
    }
    return false;
}

enum field_kind field_kind_of(const char *name) {
    char words[NAME_WORDS_SIZE];
    const char *last = name_split(words, name, strlen(name));
    if (starts_with(words, "exclude") || starts_with(words, "ignore") || word_in(last, TEXT_WORDS)) {
        return FIELD_TEXT;
    }
    bool is_name_of_path = strcmp(last, "name") == 0 && has_word_of(words, PATH_WORDS);
    if (!is_name_of_path && !word_in(last, PATH_WORDS)) {
        return FIELD_UNKNOWN;
    }
    return has_word_of(words, SOURCE_WORDS) ? FIELD_SOURCE_PATH : FIELD_PATH;
}

bool tool_name_says_reading(const char *name) {
    char words[NAME_WORDS_SIZE];
    name_split(words, name, strlen(name));
    return has_word_of(words, READING_WORDS) && !has_word_of(words, WRITING_WORDS);
}
