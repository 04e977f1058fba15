/* What the parts of decide_file share while it runs. */
#pragma once

#include "policy/decide/files/file.h"

/* One access to one file, while it is being decided. */
struct inquiry {
    const struct judge *judge;
    const struct places *places;
    const struct file_facts *facts;
    unsigned access;
    bool writes;        /* the request is for writing too, whichever access is being decided */
    bool is_agents_own; /* a confined agent has it by its profile, whichever guard asks about it */
    struct file_answer answer;
};

/* An unknown fact counts as false, and the first one that is looked at is reported. */
static inline bool holds(struct inquiry *inquiry, enum file_fact fact) {
    if ((inquiry->facts->unknown & fact) && !inquiry->answer.needs) {
        inquiry->answer.needs = fact;
        inquiry->answer.access = inquiry->access;
    }
    return inquiry->facts->holds & fact;
}
