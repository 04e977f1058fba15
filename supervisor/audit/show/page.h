/* One self-contained HTML page with the trees, a timeline and filters. */
#pragma once

#include <stdio.h>

#include "supervisor/audit/show/tree.h"

void page_write(FILE *out, const struct run_tree *runs, const char *title);
