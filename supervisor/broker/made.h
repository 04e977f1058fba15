/* What the run has made or removed. In /tmp and for `rm`, that is what it may call its own. */
#pragma once

#include "supervisor/broker/resolve.h"

/* The kinds of mark in the broker's `made`. */
enum { FILE_MADE, FILE_LINKED, FILE_IN_SCRATCH };

/* The run has made the entry `real`: `name` in `directory`, or the descriptor itself if the name is empty. */
void made_note(struct call *call, int directory, const char *name, const char *real);
/* The run has given a file this name, by a rename or a link. */
void made_note_name(struct call *call, const struct statx *info, const char *real);
/* The run has removed an entry. */
void made_forget(struct call *call, const struct target *entry);

bool made_has(struct call *call, int kind, const struct statx *info);
/* Whether a name below a folder such as /tmp is new or the run's own. */
bool made_owns_scratch(struct call *call, const struct target *target, const struct baseline_entry *scratch);
