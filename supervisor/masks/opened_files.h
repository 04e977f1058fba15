/*
 * No project is searched for its protected files. A program that reads one needs a decision first, and from
 * then on the file's values are masked: in this run's output, and in all later results.
 */
#pragma once

#include "policy/rules/ruling.h"
#include "supervisor/masks/masks.h"

/* Call these before the files are read. The ruling must keep all its decisions. */
void opened_files_note(const struct policy *policy, struct arena *arena, const struct ruling *ruling);
void opened_files_note_path(const struct policy *policy, struct arena *arena, const char *path);

/* For the relay, which can open no file. Call it before the relay and the supervisor are forked. Returns the
 * descriptor that the relay must keep, or -errno. */
int opened_files_share(void);
/* In the relay: learns the files that the supervisor has noted since the last call. */
void opened_files_learn(struct masks *masks);
