/*
 * Later work in a git repository can rest on objects that a run added, without changing any file of that
 * run's: a branch may be made from its commit. So once a repository has been used since, undo removes none of
 * its objects, and nothing at all of one that the run made.
 */
#pragma once

#include "supervisor/journal/read/history.h"

/* Amends a plan. */
void repositories_protect(struct history *history);
