/* What the run has made or removed. In /tmp and for `rm`, that is what it may call its own. */
#pragma once

#include "supervisor/kernel/hash_set.h"
#include "supervisor/monitor/paths/resolve.h"

/* A zeroed one is empty. */
struct made {
    struct hash_set files;
    struct hash_ring removed; /* files that the run could read when it removed them */
};

/* What the run has done to a file: made it, linked it, or given it its name in a folder like /tmp. */
enum { FILE_MADE, FILE_COPIED, FILE_LINKED, FILE_IN_SCRATCH };

/* The run has made the entry `real`: `name` in `directory`, or the descriptor itself if the name is empty. */
void made_note(struct call *call, int directory, const char *name, const char *real);
/* The run has given a file this name, by a rename or a link. */
void made_note_name(struct call *call, const struct statx *info, const char *real);
/* The supervisor has put a copy, `name` in `directory`, in a file's place. It is the run's if that file was.
 */
void made_note_replacement(struct made *made, const struct statx *old, int directory, const char *name);
/* The run has given a file a second name. */
void made_note_link(struct call *call, const struct statx *info);
/* The run is about to remove a file that it may read. The second tells whether it lately has. */
void made_note_readable(struct call *call, const struct statx *info);
bool made_was_readable(struct call *call, const struct statx *info);
/* The run has removed an entry. */
void made_forget(struct call *call, const struct target *entry);

bool made_has(struct call *call, int kind, const struct statx *info);
/* Whether the run has created a file outside the project, with the name that it has now. */
bool made_under_this_name(struct call *call, const struct target *file);
/* Whether a name below a folder such as /tmp is new or the run's own. */
bool made_owns_scratch(struct call *call, const struct target *target, const struct baseline_entry *scratch);
/* Files of which the run has read a copy without credentials. */
void made_note_copied(struct call *call, const char *real);
bool made_was_copied(struct call *call, const char *real);
