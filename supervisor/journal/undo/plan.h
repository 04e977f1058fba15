/* Decides which of a history's changes can be taken back without losing anybody's later work. */
#pragma once

#include "supervisor/journal/read/changes.h"

/* Why a change is left as it is. */
enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_CHANGED,
    OBSTACLE_IN_USE,
    OBSTACLE_UNKEPT,
    OBSTACLE_NAME_TAKEN,
    OBSTACLE_NO_FOLDER,
    OBSTACLE_NEW_FILES,  /* an added folder holds somebody else's */
    OBSTACLE_REPOSITORY, /* an added repository has been used since */
    OBSTACLE_FOLLOWS,    /* another obstacle, which is reported, is the cause */
    OBSTACLE_NO_REDO,    /* the present version cannot be kept, because of `error` */
    OBSTACLE_ERROR,
};

/* Sets `acts` or `obstacle` of each changed node that the filter covers. The history has had SURVEY_ALL. */
void undo_plan(struct history *history, const struct path_filter *filter, bool force);
/* Leaves a node as it is, along with all that could only be taken back after it. */
void plan_leave(struct file_node *node, enum obstacle obstacle);
