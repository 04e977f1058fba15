/* Tells what an undo has left as it is, and why. */
#pragma once

#include "supervisor/journal/read/history.h"

/* Writes to stderr. Returns whether anything is left. */
bool obstacles_report(const struct history *history, bool is_rehearsal, bool was_forced);
