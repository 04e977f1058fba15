/* The exchange with a human on a terminal that is in raw mode and ours alone. */
#pragma once

#include "supervisor/prompt/prompt.h"

/* `*ret_interrupted` tells that the refusal was Ctrl-C. */
struct reply dialog_run(int fd, const struct prompt *prompt, const struct deadline *deadline,
                        bool *ret_interrupted);
