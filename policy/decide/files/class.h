/* What the baseline says about a file, given the facts. */
#pragma once

#include "policy/decide/files/inquiry.h"

/* How far a file is exempt from the rules. */
enum baseline_class {
    CLASS_NONE,
    CLASS_FULL,    /* from catch-alls and from patterns that start with a wildcard */
    CLASS_SHARED,  /* only from the catch-all of external_directory */
    CLASS_COPY,    /* from that, and from the guard on the credentials that the copy lacks */
    CLASS_PROBE,   /* from nothing, but programs do without it, so it is not worth a prompt */
    CLASS_FOREIGN, /* it shows or changes the insides of a process outside the run */
};

enum baseline_class file_classify(struct inquiry *inquiry);
