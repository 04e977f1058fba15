/* Lines for people, in which a rule's or a path's text stays text. */
#pragma once

#include "policy/base/text.h"

__attribute__((format(printf, 2, 3))) void output_line(struct text *out, const char *format, ...);
