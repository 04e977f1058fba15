/*
 * Chooses what a prompt offers for an ask. A person decides about a piece of work and not about each file, so
 * an ask belongs to a unit: a tool's folder, a repository, a known need. The unit is what a lasting answer
 * grants.
 */
#pragma once

#include "policy/decide/judge/judge.h"
#include "policy/rules/grant.h"

enum unit_kind {
    UNIT_VALUE,   /* just what is asked about: credentials, or a file among unrelated things */
    UNIT_PATTERN, /* commands or tool calls like this one */
    UNIT_FOLDER,
    UNIT_REPOSITORY,
    /* For these three, even "once" is an answer about the whole unit, since one file of it is of no use. */
    UNIT_NEW_FOLDER,
    UNIT_TOOL_FOLDER,
    UNIT_NEED,
};

struct unit {
    enum unit_kind kind;
    struct grant grant;
};

/* It is never a folder of unrelated things, such as HOME, ~/.config or the one that holds the project. */
struct unit unit_of(const struct judge *judge, const struct decision *ask);
/* The same, whatever the call is about to do: a new folder or a deletion yields to the repository or folder
 * around it. */
struct unit unit_around(const struct judge *judge, const struct decision *ask);
