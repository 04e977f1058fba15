/* The names that are guarded, by where they are. The lists are separated by spaces. */
#pragma once

extern const char HOME_CREDENTIALS[];
extern const char CONFIG_CREDENTIALS[];
extern const char HOME_START_UP[];
extern const char CONFIG_START_UP[];
extern const char SYSTEM_START_UP[];
extern const char KERNEL_SETTINGS[];
extern const char AGENT_SETTINGS[];
