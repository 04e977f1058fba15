#include "policy/knowledge/searchers.h"

#include <string.h>

#include "policy/base/environment.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/knowledge/caches.h"

const char IGNORE_FILES[] = ".gitignore .ignore .rgignore .fdignore";
const char USER_IGNORE_FILES[] = "git/ignore fd/ignore";

/* Options that end a search early, such as -q and -maxdepth, are left out: a list of the tree would not pay.
 */
#define GREP_OPTIONS                                                                                         \
    .letters = "EFGPHILUZabchilnorsvwx", .value_letters = "ABCem",                                           \
    .words = "--extended-regexp --fixed-strings --basic-regexp --perl-regexp --ignore-case --word-regexp "   \
             "--no-ignore-case --line-regexp --no-messages --invert-match --byte-offset --line-number "      \
             "--with-filename --no-filename --only-matching --text --recursive --files-without-match "       \
             "--files-with-matches --count --null --color --colour --no-group-separator --line-buffered "    \
             "--hidden --ignore-files",                                                                      \
    .value_words = "--regexp --max-count --binary-files --include --exclude --exclude-dir "                  \
                   "--before-context --after-context --context",                                             \
    .give_pattern = "-e --regexp", .descend = "-r --recursive", .only_list = ""

static const struct searcher SEARCHERS[] = {
    {"grep", GREP_OPTIONS},
    {"ugrep", GREP_OPTIONS, .ignore_less = "", .searches_input = true},
    {"rg", .letters = ".0FHINPSUabcilnopsuvwx", .value_letters = "ABCEMTegjmrt",
     .words = "--binary --byte-offset --case-sensitive --column --count --count-matches --crlf --files "
              "--files-with-matches --files-without-match --fixed-strings --glob-case-insensitive --heading "
              "--hidden --ignore-case --include-zero --invert-match --json --line-number --line-regexp "
              "--line-buffered --max-columns-preview --multiline --multiline-dotall --no-config "
              "--no-filename --no-follow --no-follow-any --no-heading --no-hidden --no-ignore "
              "--no-ignore-dot --no-ignore-exclude --no-ignore-global --no-ignore-parent --no-ignore-vcs "
              "--no-line-number --no-messages --no-require-git --null --only-matching --pcre2 --pretty "
              "--smart-case --sort-files --stats --text --trim --unrestricted --vimgrep --with-filename "
              "--word-regexp",
     .value_words = "--after-context --before-context --color --colors --context --context-separator "
                    "--encoding --engine --field-match-separator --glob --iglob --max-columns --max-count "
                    "--max-filesize --regexp --replace --sort --sortr --threads --type --type-add --type-not",
     .give_pattern = "-e --regexp --files", .only_list = "--files",
     .ignore_less = "-u --unrestricted --no-ignore --no-ignore-vcs", .config = "RIPGREP_CONFIG_PATH",
     .searches_input = true, .outlives_reader = true},
    {"fd fdfind", .letters = "0FHIagipsu", .value_letters = "ESejt",
     .words = "--absolute-path --case-sensitive --fixed-strings --full-path --glob --hidden --ignore-case "
              "--no-ignore --no-ignore-parent --no-ignore-vcs --no-require-git --print0 --regex "
              "--strip-cwd-prefix --unrestricted",
     .value_words = "--changed-before --changed-within --color --exclude --extension --size --threads --type",
     .give_pattern = "", .ignore_less = "-I -u --unrestricted --no-ignore --no-ignore-vcs",
     .outlives_reader = true},
    {"find bfs", .syntax = SYNTAX_EXPRESSION,
     .words = "! ( ) , -a -and -depth -empty -false -not -o -or -print -print0 -prune -true -xdev",
     .value_words = "-S -cmin -ctime -iname -ipath -iregex -links -mindepth -mmin -mtime -name -newer -path "
                    "-perm -regex -regextype -size -type -wholename"},
};

/* Claude Code becomes one of these when it is started under that name. */
static const char CLAUDES_SEARCHERS[] = "rg ugrep bfs";

static bool is_claude(const char *real) {
    return word_in(path_basename(real), "claude claude.exe") || strstr(real, "/claude/versions/");
}

const struct searcher *searcher_identify(const char *real, const char *const *argv) {
    const char *name = path_basename(real);
    if (argv[0] && is_claude(real) && word_in(path_basename(argv[0]), CLAUDES_SEARCHERS)) {
        name = path_basename(argv[0]);
    }
    for (size_t i = 0; argv[0] && i < COUNT(SEARCHERS); i++) {
        if (word_in(name, SEARCHERS[i].names)) {
            return &SEARCHERS[i];
        }
    }
    return NULL;
}

struct reading {
    struct arena *arena;
    struct search_request request;
    const char *const *next;
    bool has_pattern;
    bool has_config;
};

static void note_option(struct reading *reading, const char *option) {
    const struct searcher *searcher = reading->request.searcher;
    reading->has_pattern |= word_in(option, searcher->give_pattern);
    reading->request.descends |= searcher->descend && word_in(option, searcher->descend);
    reading->has_config &= !same_text(option, "--no-config");
    reading->request.opens_files &= !searcher->only_list || !word_in(option, searcher->only_list);
    reading->request.obeys_ignore_files &= !searcher->ignore_less || !word_in(option, searcher->ignore_less);
}

static bool skip_value(struct reading *reading) {
    return *reading->next && reading->next++;
}

static bool read_letters(struct reading *reading, const char *letters) {
    const struct searcher *searcher = reading->request.searcher;
    for (; *letters; letters++) {
        note_option(reading, (char[]){'-', *letters, '\0'});
        if (strchr(searcher->value_letters, *letters)) {
            return letters[1] || skip_value(reading);
        }
        if (!strchr(searcher->letters, *letters)) {
            return false;
        }
    }
    return true;
}

static bool read_word(struct reading *reading, const char *word) {
    const struct searcher *searcher = reading->request.searcher;
    const char *value = strchr(word, '=');
    const char *name = value ? arena_strndup(reading->arena, word, (size_t)(value - word)) : word;
    note_option(reading, name);
    if (same_text(word, "--no-follow-any")) {
        reading->request.link_check = reading->next - 1;
    }
    if (word_in(name, searcher->value_words)) {
        return value || skip_value(reading);
    }
    return word_in(name, searcher->words) && (!value || starts_with(name, "--colo"));
}

static bool read_options(struct reading *reading) {
    struct search_request *request = &reading->request;
    for (bool has_options = true; *reading->next;) {
        const char *word = *reading->next++;
        if (!has_options || word[0] != '-' || !word[1]) {
            ARENA_PUSH(reading->arena, request->operands, request->operand_count, word);
        } else if (same_text(word, "--")) {
            has_options = false;
        } else if (!(word[1] == '-' ? read_word(reading, word) : read_letters(reading, word + 1))) {
            return false;
        }
    }
    if (!reading->has_pattern && request->operand_count > 0) {
        request->operands++;
        request->operand_count--;
    }
    return true;
}

static bool read_expression(struct reading *reading) {
    struct search_request *request = &reading->request;
    while (*reading->next) {
        const char *word = *reading->next++;
        if (word_in(word, request->searcher->value_words)) {
            if (!skip_value(reading)) {
                return false;
            }
        } else if (!word_in(word, request->searcher->words)) {
            ARENA_PUSH(reading->arena, request->operands, request->operand_count, word);
        }
    }
    return true;
}

bool searcher_read(struct arena *arena, const struct searcher *searcher, const char *const *argv,
                   const char *const *environment, struct search_request *ret_request) {
    const char *config = searcher->config ? environment_get(environment, searcher->config) : NULL;
    struct reading reading = {.arena = arena,
                              .request = {searcher, argv, .opens_files = searcher->only_list != NULL,
                                          .descends = !searcher->descend,
                                          .obeys_ignore_files = searcher->ignore_less != NULL},
                              .next = argv + 1,
                              .has_config = config && config[0]};
    bool is_known = searcher->syntax == SYNTAX_OPTIONS ? read_options(&reading) : read_expression(&reading);
    for (size_t i = 0; i < reading.request.operand_count; i++) {
        is_known &= reading.request.operands[i][0] && reading.request.operands[i][0] != '-';
    }
    *ret_request = reading.request;
    /* POSIXLY_CORRECT ends the options at the first operand. */
    return is_known && !reading.has_config && !environment_get(environment, "POSIXLY_CORRECT");
}

const char *const *searcher_without_link_check(struct arena *arena, const char *real,
                                               const struct search_request *request) {
    /* Only Claude Code's ripgrep has the option, and it fails with another operand or a sort by path. */
    bool is_needless = request->link_check && is_claude(real) && request->operand_count == 1 &&
                       same_text(request->operands[0], ".");
    const char **argv = NULL;
    size_t count = 0;
    for (const char *const *word = request->argv; is_needless && *word; word++) {
        is_needless = !word_in(*word, "--sort-files --sort=path --sortr=path") &&
                      !(word_in(*word, "--sort --sortr") && same_text(word[1], "path"));
        if (word != request->link_check) {
            ARENA_PUSH(arena, argv, count, *word);
        }
    }
    ARENA_PUSH(arena, argv, count, NULL);
    return is_needless ? argv : request->argv;
}

bool searcher_may_skip(const struct search_request *request, const char *name) {
    if (request->obeys_ignore_files && (name[0] == '.' || word_in(name, REBUILT_FOLDERS))) {
        return true;
    }
    for (const char *const *word = request->argv + 1; *word; word++) {
        const char *at = strstr(*word, name);
        if (at && at > *word && strchr("!=/", at[-1]) && !at[strlen(name)]) {
            return true;
        }
    }
    return false;
}

bool searcher_was_given(const char *const *argv, const char *path) {
    for (argv++; *argv; argv++) {
        const char *value = starts_with(*argv, "--") && strstr(*argv, "file=") ? strchr(*argv, '=') + 1
                            : starts_with(*argv, "-f")                         ? *argv + 2
                                                                               : *argv;
        if (same_text(value, path)) {
            return true;
        }
    }
    return false;
}
