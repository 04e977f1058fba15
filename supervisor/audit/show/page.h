/* One self-contained HTML page with the sessions, the trees, a timeline and filters. */
#pragma once

#include <stdio.h>

#include "supervisor/audit/show/sessions.h"

void page_write(FILE *out, const struct run_group *groups, const char *title);
