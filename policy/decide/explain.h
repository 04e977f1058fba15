/* The one line that explains a refusal. */
#pragma once

#include "policy/base/text.h"
#include "policy/decide/judge/judge.h"

/* Ends the refusal of what no rule or approval can allow. */
#define OUTSIDE_ADVICE                                                                                       \
    "if it is needed, send `permwrap outside -- PROGRAM ARG...` as a whole command, which asks the user"

/*
 * Adds what was refused, by which rule of which file, and how to allow it. `outcome` is what became of an
 * ask ("nobody to ask", "the user said: ...") and NULL for a deny. The caller escapes the text for display.
 */
void explain_refusal(struct text *line, const struct judge *judge, const struct decision *decision,
                     const char *outcome);
/* Its parts: the rule with its file, line and reason; and the sentence on how to allow it. */
void explain_rule(struct text *line, const struct decision *decision);
void explain_remedy(struct text *line, const struct judge *judge, const struct decision *decision);
/* That sentence for all the asks of a ruling. */
void explain_approvals(struct text *line, const struct judge *judge, const struct ruling *ruling);
