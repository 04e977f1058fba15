/* Takes its rights from a process that parses what a command or a server has sent. */
#pragma once

#include "supervisor/kernel/filter.h"

/*
 * Afterwards the process can use its memory and the descriptors that it has or is sent, and no more: it opens
 * no file, makes no socket and starts no program. It must have only one thread so far. Every step is tried.
 * Returns 0 or the first -errno.
 */
int confine_parser(enum parser_kind parser);
