/* The options that all subcommands share, and parsing for each one's own. */
#pragma once

#include <stdbool.h>

#include "policy/config/policy.h"

enum ask_mode { ASK_AUTO, ASK_DENY, ASK_ALLOW };
enum engine { ENGINE_KERNEL, ENGINE_PRELOAD };

struct options {
    struct policy_sources sources;
    const char *project;
    const char *asker;
    const char *log;
    enum ask_mode ask;
    enum engine engine;
    bool no_shortcuts;
    bool project_may_be_gone; /* for the commands that can bring it back */
    bool help;
};

/* Sets `*value` if the option takes one, else `*flag`. A list of these ends with a zeroed one. */
struct own_option {
    const char *name; /* or NULL for a letter alone */
    char letter;
    const char **value;
    bool *flag;
};

enum operand_order { OPERANDS_ANYWHERE, OPERANDS_END_OPTIONS };

/* Parses argv[1..] on top of what `options` holds. Returns the index of the first operand, or -EINVAL. */
int options_parse(struct options *options, const struct own_option *own, enum operand_order operands,
                  int argc, char **argv, struct error *error);
