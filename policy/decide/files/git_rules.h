/* What may change in the files that steer git. Only decide_file turns that into an answer. */
#pragma once

#include "policy/decide/files/facts.h"
#include "policy/knowledge/guards/guards.h"

/* Whether a write may go past a guard, because it cannot add what the guard is there to stop. */
bool git_guard_lets_pass(const struct guard *guard, const struct file_facts *facts);
/* Adds an ask if the name matters to git and the content will not be judged. */
void git_consult_name(const struct judge *judge, const struct file_facts *facts, struct ruling *ruling);
/* Adds an ask for each setting that is new and not harmless. */
void git_consult_content(const struct judge *judge, const struct file_facts *facts, struct ruling *ruling);
/*
 * Whether a read that asks may go ahead for git, if the file holds just what is staged. Any command could
 * have that from the repository. Guards, catch-alls and pi-permission-system's rules still ask.
 */
bool git_may_read_if_staged(const struct ruling *ruling);
