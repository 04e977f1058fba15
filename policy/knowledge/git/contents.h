/* Turns the bytes of one of git's files into settings. */
#pragma once

#include "policy/knowledge/git/layout.h"
#include "policy/knowledge/git/settings.h"

enum { GIT_MAX_FILE_BYTES = 16 << 20 };

/* A NUL follows them, and others may be among them. */
struct git_bytes {
    const char *data;
    size_t length;
};

/*
 * What git itself reads in a config, without following includes. Returns 0; -EINVAL if git rejects the text,
 * with the settings before the bad line; or another -errno if git could not be asked.
 */
int git_config_parse(struct arena *arena, const struct places *places, struct git_bytes bytes,
                     struct git_settings *ret_settings);
/* The same for any file that git_file_has_settings. Text that git rejects yields GIT_KEY_INVALID. */
int git_settings_of(struct arena *arena, const struct places *places, enum git_file file,
                    struct git_bytes bytes, struct git_settings *ret_settings);
/* A to-do list in which each `exec` line that `kept` does not have is a comment. */
struct git_bytes git_todo_without_execs(struct arena *arena, struct git_bytes todo,
                                        const struct git_settings *kept);
