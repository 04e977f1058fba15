/* The user's and the system's credentials and start-up files, wherever variables move them. */
#pragma once

#include "policy/knowledge/guards/guards.h"

void user_files_guard_credentials(struct guards *guards);
void user_files_guard_start_up(struct guards *guards);
/* Where an agent keeps what is usually in the folder of this name in HOME, such as ".claude". */
const char *user_files_agent_folder(struct arena *arena, const struct places *places, const char *usual);
/* The files that hold that agent's login, or every agent's if `usual` is NULL. NULL follows the last. */
const char *const *user_files_logins(struct arena *arena, const struct places *places, const char *usual);
/* The folders that hold agents' own settings, real or not, and NULL after the last. */
const char *const *user_files_agent_folders(struct arena *arena, const struct places *places);
