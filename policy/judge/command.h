/* The bash side of the judge, beyond what judge.h declares. */
#pragma once

#include "policy/judge/judge.h"

/* judge_shell for a tool with a working directory: `workdir`, as typed or NULL, is a first cd. */
const struct shell_script *judge_shell_in(const struct judge *judge, const char *text, const char *cwd,
                                          const char *workdir, struct ruling *ruling);
