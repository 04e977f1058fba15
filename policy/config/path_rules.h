/* The rules that can bind a process's files, listed for those who derive walls and fast paths from them. */
#pragma once

#include "policy/config/policy.h"
#include "policy/rules/pattern.h"
#include "policy/rules/ruling.h"

enum rule_role {
    ROLE_MAIN,     /* per surface, the last match decides; external_directory's default comes first */
    ROLE_TIGHTEN,  /* the same list with an untrusted project's files: the stricter answer of the two holds */
    ROLE_APPENDED, /* `append` and saved approvals: the last match replaces any answer but a deny */
    ROLE_COMMAND,  /* `commands`: for some programs only, replaces any answer but an allow */
};

struct path_rule {
    bool external; /* on external_directory, else on path */
    enum rule_role role;
    enum action action; /* after yolo */
    bool is_lifted;     /* yolo has changed it */
    /* Every form is absolute or starts with a wildcard. Match real paths with form_matches. */
    struct pattern pattern;
};

/* Lists the rules for one access in order, and returns their number. Guards are not among them. */
size_t policy_path_rules(const struct policy *policy, struct arena *arena, unsigned access,
                         struct path_rule **ret_rules);
