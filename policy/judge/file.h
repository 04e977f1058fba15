/* A path with the names that rules may know it by. */
#pragma once

#include "policy/judge/surface.h"

struct file_names {
    const char *real; /* NULL if it cannot be known */
    const char *spellings[4];
    const char *suspects[2];
    bool running;
    bool external;
    bool baseline;
    bool infrastructure; /* of external_directory, only a deny that singles the path out applies */
};

struct file_names file_names_typed(const struct judge *judge, const struct typed_path *path);
/* The question that a path puts to a surface. It points into `names`. */
struct subject file_subject(const struct file_names *names, const char *surface);
/* Judges the path on `path`, `external_directory` and the guards. */
void file_judge(const struct judge *judge, const struct file_names *names, unsigned access,
                struct ruling *ruling);
