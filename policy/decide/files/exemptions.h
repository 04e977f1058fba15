/* The cases in which a rule or a guard matches a file, and still does not count. */
#pragma once

#include "policy/decide/files/class.h"

/* Whether `decision` is left out of the answer. A guard's ask that stays may be turned into one about a whole
 * checkout. */
bool file_is_exempt(struct inquiry *inquiry, enum baseline_class class, struct decision *decision);
