/* Reads the records of one run in order. */
#pragma once

#include <stdio.h>

#include "policy/base/text.h"
#include "supervisor/journal/store/store.h"

struct records {
    const struct stored_run *run;
    const char *project; /* what the stored paths are relative to */
    FILE *stream;
    uint64_t offset;
    bool is_damaged; /* reading ended at something that the run did not write */

    /* The record that was read last. Its outcome is OUTCOME_FAILED if the change was not made. */
    uint64_t number;
    struct record_head head;
    struct text real;
    struct text other;
};

void records_open(struct records *records, const struct stored_run *run, const char *project);
/* Returns false at the end. */
bool records_next(struct records *records);
void records_close(struct records *records);
