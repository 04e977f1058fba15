/* The bash side of the judge, beyond what judge.h declares. */
#pragma once

#include "policy/decide/judge/judge.h"

/* judge_shell for a tool with a working directory: `workdir`, as typed or NULL, is a first cd. */
const struct shell_script *judge_shell_in(const struct judge *judge, const char *text, const char *cwd,
                                          const char *workdir, struct ruling *ruling);

/*
 * The texts that a `commands` pattern may match for a started program, NULL-terminated. A match grants
 * something, so they hold only what the real file vouches for: a file that a run could have written itself
 * goes by its path, never by its bare name.
 */
const char *const *command_spellings(const struct judge *judge, const struct lineage *program);
