/* What this kernel offers, found by trying it. */
#pragma once

/* Prints a line for each feature, and what permwrap does without it. */
void features_print(void);
