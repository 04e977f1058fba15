/* Reads other tools' settings for the project's scripts that they run. */
#pragma once

#include "policy/discover/settings.h"

/* Guards what the project's settings and the user's settings for agents name. */
void setting_scripts_guard(struct guards *guards, struct listings *listings);
