#include "supervisor/agents/shell_call.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/base/text.h"

/* Reads options as bash does, and returns the first operand's place. */
static const char *const *skip_bash_options(const char *const *word, bool *ret_has_text) {
    for (; *word && (**word == '-' || **word == '+'); word++) {
        const char *option = *word;
        if (word_in(option, "-- -")) {
            return word + 1;
        }
        if (option[1] == '-') {
            word += word_in(option, "--rcfile --init-file") && word[1];
            continue;
        }
        for (option++; *option; option++) {
            *ret_has_text |= *option == 'c';
            word += (*option == 'o' || *option == 'O') && word[1];
        }
    }
    return word;
}

const char *shell_call_text(const char *const *argv) {
    bool has_text = false;
    const char *const *operand = argv[0] ? skip_bash_options(argv + 1, &has_text) : argv;
    return has_text ? *operand : NULL;
}

/* As Claude Code's shell prefix we get text without -c. A program's path is such text too. */
static bool is_script(const char *operand) {
    struct stat info;
    return stat(operand, &info) == 0 && S_ISREG(info.st_mode) &&
           !(strchr(operand, '/') && access(operand, X_OK) == 0);
}

struct run_request shell_call_of_bash(struct arena *arena, const char *const *arguments) {
    const char **argv = NULL;
    size_t count = 0;
    ARENA_PUSH(arena, argv, count, "bash");
    if (arguments[0] && !arguments[1] && !strchr("-+", arguments[0][0]) && !is_script(arguments[0])) {
        ARENA_PUSH(arena, argv, count, "-c");
    }
    do {
        ARENA_PUSH(arena, argv, count, *arguments);
    } while (*arguments++);
    return (struct run_request){.argv = argv, .text = shell_call_text(argv)};
}

int shell_call_limit_time(struct run_request *request, const char *given, struct error *error) {
    if (!given || !given[0]) {
        return 0;
    }
    char *end = NULL;
    double seconds = strtod(given, &end);
    if (*end || !(seconds > 0 && seconds < INT_MAX)) {
        return error_set(error, -EINVAL, "the timeout must be a positive number of seconds, not \"%s\"",
                         given);
    }
    request->timeout_ms = (long)(seconds * 1000) + 1;
    return 0;
}
