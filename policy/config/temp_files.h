/*
 * Remembers which entries of /tmp and /dev/shm a project's runs have made, so that its later runs may use
 * them. An entry is known by its name together with its inode and birth time: another program's file under
 * the same name is not the project's. All paths are real, and directly in such a folder.
 */
#pragma once

#include <sys/stat.h>

#include "policy/base/places.h"

/* A failure to keep a record only costs a prompt later, and is not reported. */
void temp_files_note(struct arena *arena, const struct places *places, const char *real,
                     const struct statx *info);
void temp_files_forget(struct arena *arena, const struct places *places, const struct statx *info);
/*
 * An agent's own tool is about to make or replace the entry, where permwrap cannot see it. The first file
 * that is then found under that name counts as the project's, if it was born within the next few minutes.
 */
void temp_files_expect(struct arena *arena, const struct places *places, const char *real);
bool temp_files_has(struct arena *arena, const struct places *places, const char *real,
                    const struct statx *info);
