/* `permwrap outside -- PROGRAM...` as the whole typed text: a request to run one command unconfined. */
#pragma once

#include "policy/decide/judge/judge.h"

struct outside_command {
    const char *const *argv;
    const char *file; /* what the prompt names and what must be run; NULL if there is no such program */
    const struct shell_script *script;
};

/*
 * False if the text is anything else. Otherwise adds the rules' denies and the guard's ask, which only an
 * exact approval answers.
 */
bool judge_outside(const struct judge *judge, const char *text, const char *cwd, struct ruling *ruling,
                   struct outside_command *ret_command);
/* A PATH without the folders in which a wrapped command could plant a program. */
const char *outside_safe_path(const struct judge *judge, const char *folders);
