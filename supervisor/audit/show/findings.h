/* What is worth telling of a run without its process tree: its hosts, prompts, refusals and outside paths. */
#pragma once

#include "supervisor/audit/show/label.h"

/* In the order in which they are shown. */
enum finding_kind { FOUND_HOST, FOUND_ASKED, FOUND_OUTSIDE, FOUND_REFUSED, FINDING_KINDS };

struct run_finding {
    struct label label;
    enum finding_kind kind;
    const char *host;   /* if one was reached, after a prompt or without */
    uint64_t subject;   /* a hash of what it is about */
    const char *folder; /* of a path outside the project, unless that holds all sorts of things */
    const char *access;
    size_t neighbours; /* the other paths in that folder that were used in the same way */
    struct run_finding *next;
};

/* A zeroed one is empty. */
struct findings {
    struct run_finding *first;
    size_t counts[FINDING_KINDS]; /* with those past the limit */
    size_t left_out;
    size_t prompts;
    uint64_t last_subject;
};

struct finding_limits {
    size_t per_kind;
    size_t width;
    const char *home; /* is shown as ~ */
};

/*
 * A prompt and the records of its outcome make one finding, as do the paths in one folder outside the
 * project. Harmless probes make none.
 */
void findings_add(struct findings *findings, struct arena *arena, const struct log_entry *entry,
                  const struct finding_limits *limits);
/* Call it after the last entry. */
void findings_finish(struct findings *findings, struct arena *arena);
