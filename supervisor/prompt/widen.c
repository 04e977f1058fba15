#include "supervisor/prompt/widen.h"

#include <string.h>
#include <sys/stat.h>

#include "policy/base/path.h"
#include "policy/knowledge/programs.h"
#include "supervisor/context/repository.h"

/* A path that does not exist, and that a command would both read and write, may be about to be a folder. */
static bool is_typed_tree(const struct prompt *prompt, size_t index) {
    const char *path = prompt->asks[index].decision.value;
    struct stat info;
    if (stat(path, &info) == 0) {
        return S_ISDIR(info.st_mode);
    }
    unsigned access = 0;
    for (size_t i = index ? index - 1 : 0; i <= index + 1 && i < prompt->count; i++) {
        const struct decision *near = &prompt->asks[i].decision;
        access |= same_text(near->value, path) ? near->access : 0;
    }
    return strpbrk(path, "*?[") || access == (ACCESS_READ | ACCESS_WRITE);
}

/* A push to a local remote touches a hundred files, none of which means anything to the user. */
static const char *repository_in_use(const struct judge *judge, const struct prompt *prompt,
                                     const char *program, const struct decision *ask) {
    const struct places *places = policy_places(judge->policy);
    bool is_git = program && program_identify(places, program, prompt->argv) == PROGRAM_GIT;
    return is_git && decision_is_external_catch_all(ask)
               ? repository_holding(judge->arena, places, ask->value)
               : NULL;
}

void prompt_widen_to_folders(const struct judge *judge, struct prompt *prompt, const char *program) {
    for (size_t i = 0; i < prompt->count; i++) {
        struct ask *ask = &prompt->asks[i];
        if (!(ask->decision.access & (ACCESS_READ | ACCESS_WRITE)) || ask_is_guard(ask)) {
            continue;
        }
        const char *repository =
            prompt->pid ? repository_in_use(judge, prompt, program, &ask->decision) : NULL;
        ask->tree = prompt->pid ? repository != NULL : is_typed_tree(prompt, i);
        ask->decision.value = repository ? repository : ask->decision.value;
    }
}
