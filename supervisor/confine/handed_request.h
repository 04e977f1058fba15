/* Works out what a program that a confined agent starts is for, and what its run gets besides the policy. */
#pragma once

#include "supervisor/confine/confinement.h"
#include "supervisor/handover/request.h"
#include "supervisor/launch/run.h"

struct handed_request {
    const struct confinement *confinement;
    struct arena *arena;
    const struct handed_program *program;
    /* These are filled in. */
    struct run_in_session *confined;
    struct run_request run;
    struct agent_rights *rights;
};

void handed_request_choose_policy(const struct confinement *confinement, struct arena *arena,
                                  const struct handed_program *program, struct options *options);
int handed_request_read(struct handed_request *request, struct error *error);
