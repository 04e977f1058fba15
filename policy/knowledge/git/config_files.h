/* The settings of the configs on the disk that name files or programs. */
#pragma once

#include "policy/base/places.h"
#include "policy/knowledge/git/settings.h"

/*
 * Reads the config at an absolute path, without its includes. Parsing takes a process, so the answer is kept
 * in permwrap's state folder for as long as the file stays the same. A missing file has no settings. Returns
 * 0, or -errno if git may find settings there that permwrap could not.
 */
int git_config_read(struct arena *arena, const struct places *places, const char *path,
                    struct git_settings *ret_settings);
/* NULL-terminated: the configs that git reads in every repository, the system's first. */
const char *const *git_shared_configs(struct arena *arena, const struct places *places);
/* What GIT_CONFIG_COUNT and GIT_TEMPLATE_DIR add. */
struct git_settings git_environment_settings(struct arena *arena);
/* A setting's path, made absolute but not resolved. NULL if it names nothing. */
const char *git_setting_path(struct arena *arena, const struct places *places, const char *base,
                             const char *value);
/* The folder that the user has git copy into each new repository, or NULL. */
const char *git_template_folder(struct arena *arena, const struct places *places);
