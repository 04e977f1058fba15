/* What a write does, as far as guards and prompts tell writes apart. */
#pragma once

#include <stdbool.h>

enum file_change {
    CHANGE_ANY,      /* it may put any file, folder or symlink under the name */
    CHANGE_IN_PLACE, /* the content or the metadata of a file, which may be new */
    CHANGE_NEW_FOLDER,
    CHANGE_FOLDER_REMOVAL, /* of an empty one */
    CHANGE_REMOVAL,
    CHANGE_NOTHING, /* a chmod to the mode that the file has */
};

static inline bool change_deletes(enum file_change change) {
    return change == CHANGE_REMOVAL || change == CHANGE_FOLDER_REMOVAL;
}
