/* Which of the project's files a hook's shell command runs. */
#pragma once

#include "policy/knowledge/guards/guards.h"

/*
 * Guards, as `kind`, the files in the project or its work tree that `command` runs when it starts in the real
 * folder `cwd`:
 *   - a program or an interpreter's script that it names by a path, whether or not that exists yet;
 *   - an argument that is an existing script, as in `uv run tools/check.py`;
 *   - the same again for each shell script among those.
 * A path may start with $CLAUDE_PROJECT_DIR, `$(git rev-parse --show-toplevel)`, `$(dirname "$0")` and the
 * like. Installed packages are left out.
 */
void guard_files_of_command(struct guards *guards, enum guard_kind kind, const char *cwd,
                            const char *command);
/* The same for the text of a script at an absolute path, if it is shell. The script itself is not guarded. */
void guard_files_of_script(struct guards *guards, enum guard_kind kind, const char *cwd, const char *script);
/* The same for one word that some program is given. */
void guard_script_argument(struct guards *guards, enum guard_kind kind, const char *cwd, const char *word);
/* Guards a plugin's file or whole folder, at an absolute path, if it is a part of the project. */
void guard_loaded_code(struct guards *guards, enum guard_kind kind, const char *path);
/* The text of a script or a setting. NULL unless it is a regular file of a size that the shell parser takes.
 */
const char *named_files_text(struct arena *arena, const char *path);
