/*
 * Completes a replayed history from the disk, and works out the net changes: a file that was removed and made
 * again is one that was modified, or not changed at all.
 */
#pragma once

#include "supervisor/journal/read/history.h"

enum survey_depth {
    SURVEY_RESULTS, /* look only at files whose result was not recorded */
    SURVEY_ALL,     /* make the history's present that of the disk, and mark what others have changed */
};

void history_survey(struct history *history, enum survey_depth depth);
/* Adds nodes for all that a folder holds and the history does not know. */
void survey_strangers(struct history *history, struct file_node *folder);
