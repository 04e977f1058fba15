/* Builds a history from the records of the selected runs, taken together in the order of their times. */
#pragma once

#include "supervisor/journal/read/history.h"

void history_replay(struct history *history);
