/* What a write does, as far as guards tell writes apart. */
#pragma once

enum file_change {
    CHANGE_ANY,          /* it may put any file, folder or symlink under the name */
    CHANGE_IN_PLACE,     /* the content or the metadata of a file, which may be new */
    CHANGE_EMPTY_FOLDER, /* it makes or removes one */
    CHANGE_REMOVAL,
    CHANGE_NOTHING, /* a chmod to the mode that the file has */
};
