/* What is known of particular programs: their options, what they do to paths and what they start. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "policy/rules/file_change.h"

/* What an argument is. An option takes a value if its role is OPTION_TEXT or later. */
enum role {
    OPTION_FLAG,        /* changes nothing here; only wrappers need theirs listed */
    OPTION_ATTACHED,    /* the same, but the rest of its word is a value */
    OPTION_MUTATES,     /* makes a reader write; the rest of its word is a value */
    OPTION_INERT,       /* the program starts nothing and has no leading operands */
    OPTION_INLINE,      /* the first operand is shell text */
    OPTION_EXEC,        /* a command follows, up to `;` or `{} +` */
    OPTION_TEXT,        /* its value is not a path */
    OPTION_SCRIPT,      /* the same, and it stands for the leading operands */
    OPTION_SCRIPT_FILE, /* a file that stands for the leading operands */
    OPTION_READ,
    OPTION_WRITE,
    OPTION_DIRECTORY,   /* where the wrapped command runs */
    OPTION_PAYLOAD,     /* shell text */
    OPTION_PLACEHOLDER, /* what input will replace in the wrapped command */
    OPTION_MODULE,      /* a program for the interpreter, which ends its options */
    OPTION_ROLES,
    ROLE_UNKNOWN = OPTION_ROLES,
    ROLE_OPERAND,
};

/* What a program's operands are. */
enum operands {
    OPERANDS_ANY, /* perhaps paths, perhaps written */
    OPERANDS_NONE,
    OPERANDS_READ,
    OPERANDS_CHANGED,
    OPERANDS_LAST_CHANGED,
    OPERANDS_NAMED, /* name=value, with the names listed as options */
    /* From here on, the first operand ends the program's own options. */
    OPERANDS_SUBCOMMAND,
    OPERANDS_SCRIPT,  /* a file to interpret, and its arguments */
    OPERANDS_SHELL,   /* the same, or shell text */
    OPERANDS_COMMAND, /* a program and its arguments */
    OPERANDS_WORDS,   /* shell text, once joined */
    OPERANDS_HANDLER, /* the first is shell text */
};

enum {
    TOOL_TRANSPARENT = 1 << 0,       /* does nothing of its own: the command behind it decides */
    TOOL_FLOOR = 1 << 1,             /* at least asks */
    TOOL_ASSIGNS = 1 << 2,           /* takes NAME=value operands */
    TOOL_FILLS = 1 << 3,             /* puts its input into the command, at {} or at the end */
    TOOL_SAME_SHELL = 1 << 4,        /* what it runs can change this shell's directory */
    TOOL_LOADER = 1 << 5,            /* becomes the program without an exec */
    TOOL_WHOLE_OPTIONS = 1 << 6,     /* -abc is one option */
    TOOL_STATEFUL = 1 << 7,          /* a builtin that sets or evaluates something in the shell */
    TOOL_ENTERS = 1 << 9,            /* changes the directory */
    TOOL_LEADING_FILE = 1 << 10,     /* its leading operand is a path after all */
    TOOL_MENTIONS_NOTHING = 1 << 11, /* its text arguments are patterns or names, never paths */
    TOOL_ONLY_FINDS = 1 << 12,       /* it looks its operands up, and opens none */
};

struct tool {
    const char *names; /* space-separated; a subcommand is program:name */
    enum operands operands;
    unsigned short traits;
    unsigned short leading;            /* how many operands come first and are not paths, such as a pattern */
    const char *options[OPTION_ROLES]; /* space-separated */
    enum file_change change;           /* the least that it does to an operand that it changes */
    const char *foreign;               /* space-separated: what a shell reads differently from bash */
};

/* What is assumed of a program that is not listed. */
extern const struct tool UNKNOWN_TOOL;

/* The length of a name without the minor version that ends it: 7 for python3.11. */
size_t tool_name_length(const char *name);
/* By basename. Versions are ignored (python3.11), and UNKNOWN_TOOL stands for the rest. */
const struct tool *tool_find(const char *name);
const struct tool *tool_find_subcommand(const char *name, const char *subcommand);
/* Whether a program as typed is surely the tool of that name: bare, or in a system directory. */
bool tool_is_standard(const char *program);
