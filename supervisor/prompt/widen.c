#include "supervisor/prompt/widen.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/base/path.h"
#include "policy/knowledge/programs.h"

static bool is_folder(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

/* A path that does not exist, and that a command would both read and write, may be about to be a folder. */
static bool is_typed_tree(const struct prompt *prompt, size_t index) {
    const char *path = prompt->asks[index].decision.value;
    if (access(path, F_OK) == 0) {
        return is_folder(path);
    }
    unsigned asked = 0;
    for (size_t i = index ? index - 1 : 0; i <= index + 1 && i < prompt->count; i++) {
        const struct decision *near = &prompt->asks[i].decision;
        asked |= same_text(near->value, path) ? near->access : 0;
    }
    return strpbrk(path, "*?[") || asked == (ACCESS_READ | ACCESS_WRITE);
}

static void choose_unit(const struct judge *judge, struct prompt_queue *queue, struct ask *ask, bool is_git) {
    /* A second ask inside a repository or a folder shows that the work is about all of it. */
    const struct unit around = unit_around(judge, &ask->decision);
    bool is_place = around.kind == UNIT_FOLDER || around.kind == UNIT_REPOSITORY;
    /* So does git's first: a push to a local remote touches a hundred files, none of which means anything to
     * the user. */
    if (is_place && (prompt_queue_knows_unit(queue, &around) || (is_git && around.kind == UNIT_REPOSITORY))) {
        ask->unit = around;
        ask->whole = true;
    } else {
        ask->unit = unit_of(judge, &ask->decision);
        ask->whole = ask->unit.kind >= UNIT_NEW_FOLDER;
    }
}

void prompt_widen(const struct judge *judge, struct prompt_queue *queue, struct prompt *prompt,
                  const char *program) {
    bool is_git = program && prompt->argv &&
                  program_identify(policy_places(judge->policy), program, prompt->argv) == PROGRAM_GIT;
    struct table seen = {0};
    for (size_t i = 0; i < prompt->count; i++) {
        struct ask *ask = &prompt->asks[i];
        choose_unit(judge, queue, ask, is_git);
        /* A running program that lists a folder mostly goes on to what it holds. */
        bool is_path = ask->decision.access & (prompt->pid ? ACCESS_READ : ACCESS_READ | ACCESS_WRITE);
        ask->tree = is_path && !ask->whole && !ask_is_guard(ask) &&
                    (prompt->pid ? ask->unit.kind != UNIT_VALUE && is_folder(ask->decision.value)
                                 : is_typed_tree(prompt, i));
        ask->covered |= !table_add(&seen, judge->arena, ask_key(judge->arena, ask));
    }
}
