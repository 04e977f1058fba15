/* The verbs of `permwrap policy`. Each returns an exit status, or -errno with the cause in `error`. */
#pragma once

#include "policy/base/text.h"
#include "supervisor/context/options.h"

struct policy_request {
    struct options options;
    bool json;
    bool exact;
    bool remove;
    bool everywhere;
    char **operands;
    size_t operand_count;
    struct arena *arena;
    const struct places *places;
    const struct policy *policy; /* only for the verbs that need it */
    struct text *out;
    struct error *error;
};

int policy_show_command(const struct policy_request *request);
int policy_lint_command(const struct policy_request *request);
int policy_init_command(const struct policy_request *request);
int policy_trust_command(const struct policy_request *request);
int policy_allow_command(const struct policy_request *request);
int policy_import_command(const struct policy_request *request);
