/* The lines that a change added and removed, as `diff -u` finds them. */
#pragma once

#include "supervisor/journal/show/listing.h"

/* For a listing's `print_details`. */
void patch_print(const struct listing *listing, const struct change *change);
