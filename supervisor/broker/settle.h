/* Turns what the policy says into what happens to a call. */
#pragma once

#include "supervisor/broker/call.h"

/* A judge for this call. `scoped` has it apply the `commands` scopes of the caller's programs. */
struct judge settle_judge(struct call *call, bool scoped);
/* Whether the run already holds an approval for every ask of a ruling. */
bool settle_is_approved(struct call *call, const struct ruling *ruling);
/* Returns 0, -EACCES or CALL_ASK, and notes what must be told. A quiet ruling never leads to a prompt. */
int settle(struct call *call, const struct ruling *ruling, bool quiet);
/* The same for an answer that has come. */
int settle_answer(struct call *call, const struct question *question, const struct answer *answer);
/* The worse of two such results: a failure, else CALL_ASK, else 0. */
int settle_both(int first, int second);
/* Whether such a result still leaves the call a chance. */
bool settle_goes_on(int result);
