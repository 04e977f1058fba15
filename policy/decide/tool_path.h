/* The path in a tool call: what Pi makes of the text, and which reads are the agent's own business. */
#pragma once

#include "policy/decide/files/facts.h"

enum { MAX_READINGS = 4 };

/*
 * Tools differ in what they strip from a path. The first reading is the usual one; the others are those that
 * lead to something on disk. Returns their number, 0 for a blank or NULL text.
 */
size_t tool_path_readings(const struct judge *judge, const char *text,
                          struct file_facts ret_files[MAX_READINGS]);
/* Whether a real path is among the agent's skills, extensions and documentation. */
bool tool_path_is_infrastructure(const struct judge *judge, const char *real);
