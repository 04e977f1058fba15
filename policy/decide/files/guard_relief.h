/* The changes that a guard lets pass because nothing new can run by them, and the one ask for a checkout. */
#pragma once

#include "policy/decide/files/facts.h"
#include "policy/knowledge/guards/guards.h"

/* Whether a guard is on a project's settings, hooks or scripts, rather than on the user's own files. */
bool guard_is_on_project_code(const struct guard *guard);
/* Whether a write is free of the guard, whoever makes it. */
bool guard_lets_pass(const struct guard *guard, const struct file_facts *facts);
/* Whether git, if it checks out, asks even so. It removes a file before it writes the new one. */
bool guard_binds_checkouts(const struct guard *guard, const struct file_facts *facts);
/*
 * Whether a write is free of the guard by the judge's lineage. If git is checking the file out, this also
 * turns `decision` into the ask that stands for all such files.
 */
bool guard_lets_git_pass(const struct judge *judge, const struct guard *guard, const struct file_facts *facts,
                         struct decision *decision);
bool decision_is_for_checkout(const struct decision *decision);
