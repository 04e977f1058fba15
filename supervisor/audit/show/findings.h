/* What is worth telling of a run without its process tree: its hosts, prompts, refusals and outside paths. */
#pragma once

#include "supervisor/audit/show/label.h"

/* In the order in which they are shown. */
enum finding_kind { FOUND_HOST, FOUND_ASKED, FOUND_OUTSIDE, FOUND_REFUSED, FINDING_KINDS };

struct run_finding {
    struct label label;
    enum finding_kind kind;
    const char *host; /* if one was reached, after a prompt or without */
    uint64_t subject; /* a hash of what it is about */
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

/* A prompt and the records of its outcome make one finding. Harmless probes make none. */
void findings_add(struct findings *findings, struct arena *arena, const struct log_entry *entry,
                  const struct finding_limits *limits);
