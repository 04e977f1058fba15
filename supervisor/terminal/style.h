/* Text on standard output, in colour where that is a terminal which takes it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "policy/base/text.h"

/* Parameters of the terminal's SGR sequence. */
#define STYLE_BOLD "1"
#define STYLE_DIM "2"
#define STYLE_RED "31"
#define STYLE_GREEN "32"
#define STYLE_YELLOW "33"
#define STYLE_CYAN "36"

/* Prints nothing at all for an empty `text`. `style` may be NULL. */
void style_print(const char *style, const char *before, const char *text, const char *after);
/* Prints JSON text and a newline. Characters that a terminal would act on become escapes. */
void style_print_json(const char *json);
/* Adds up to `width` bytes of `raw`, made visible, and an ellipsis if there is more. */
void style_add_clipped(struct text *text, const char *raw, size_t width);
/* In local time. */
const char *style_time(struct arena *arena, int64_t time_ms, bool with_date);
