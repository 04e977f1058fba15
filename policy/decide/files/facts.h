/* All that a decision about a file can depend on, apart from the policy. */
#pragma once

#include "policy/decide/files/git_facts.h"
#include "policy/decide/judge/judge.h"
#include "policy/knowledge/baseline.h"

/* Who wants the file. */
enum file_route {
    ROUTE_SYSCALL, /* a running process */
    ROUTE_COMMAND, /* a command's text names it, and the command has not started */
    ROUTE_TOOL,    /* one of the agent's own tools, which runs outside the sandbox */
};

enum file_fact {
    /* For any route. */
    FACT_MISSING = 1 << 0, /* nothing has that name, or it is not known where the name leads */
    FACT_IS_FOLDER = 1 << 1,
    FACT_WORLD_READABLE = 1 << 2, /* by its mode and that of each folder above it in its baseline entry */
    FACT_MADE_BY_RUN = 1 << 3,    /* in a folder like /tmp: it is new, or in what the project's runs made */
    FACT_TOOLS_NEED_IT = 1 << 4,  /* a program that is linked into ~/.local/bin, or a part of the workspace */

    /* For ROUTE_SYSCALL. */
    FACT_NAMELESS = 1 << 5,  /* it never had a path, like a pipe or a memfd */
    FACT_INHERITED = 1 << 6, /* reached by a descriptor, and the run was started with it open for this */
    FACT_LOST = 1 << 7,      /* removed, and nobody knows under which name, or whether that was readable */
    FACT_MAY_IGNORE_CASE = 1 << 8, /* on its disk, ".ENV" may open ".env" */
    FACT_ONLY_USED = 1 << 9, /* the call opens, runs or touches it, and leaves its name and owner alone */
    FACT_CONNECTS = 1 << 10, /* it is a socket, and the call only connects to it */
    FACT_CREATED_BY_RUN = 1 << 11, /* this run has made this very file */
    FACT_SETTINGS_COPY = 1 << 12,  /* a tool's settings, which the caller gets without their credentials */
    FACT_OWN_TERMINAL = 1 << 13,
    FACT_OWN_PROCESS = 1 << 14,     /* it is below /proc/PID, for a process of this run */
    FACT_PROJECT_PROCESS = 1 << 15, /* the same, for a process of any run of this project */
    FACT_CALLER = 1 << 17, /* only as an unknown fact: the judge's `lineage` has not been looked up */
    FACT_IS_NEW = 1 << 28, /* the call is about to make it */

    /* For ROUTE_COMMAND: how sure the reading of the text is. */
    FACT_ONLY_MENTIONED = 1 << 18, /* the program does not open it, as in `echo .env` or `cd ..` */
    FACT_WRITE_GUESSED = 1 << 19,  /* nothing is known of the program, so a write is only assumed */
    FACT_MAY_BE_NO_PATH = 1 << 20, /* the word has neither a slash nor a leading dot */
    FACT_CLIMBS = 1 << 21,         /* `real` is not known, and the word has a ".." in it */

    /* For ROUTE_TOOL. */
    FACT_AGENT_INFRASTRUCTURE = 1 << 22, /* among the agent's own skills, extensions and documentation */
};

struct file_facts {
    enum file_route route;
    enum file_change change;
    const char *real;   /* with every symlink resolved; NULL if a command's working directory is not known */
    const char *called; /* the absolute name before symlinks were resolved, or NULL */
    /*
     * The text that a command or a tool call gave, or NULL. With it, a rule on any of the three names can
     * decide. Without it, a rule on `called` can only make the answer stricter.
     */
    const char *typed;
    struct git_facts git; /* for a write */
    unsigned holds;       /* the facts that are true */
    unsigned unknown; /* those that are costly to find out, and have not been yet. All others are false. */
};

/* A path as a command or a tool call gave it. */
struct typed_path {
    const char *typed; /* as rules may match it, without quotes */
    const char *path;  /* the same with ~ and variables expanded; NULL if that changes nothing */
    /* The absolute folder that a relative path starts from. If it is NULL, the path matches only as typed. */
    const char *base;
};

/* Resolves a typed path through judge->lookups, and goes on as file_facts_look. */
struct file_facts file_facts_of_typed(const struct judge *judge, enum file_route route,
                                      const struct typed_path *path);
/* For a route other than ROUTE_SYSCALL: adds what the baseline depends on, by looking at the disk. */
void file_facts_look(const struct judge *judge, struct file_facts *facts);

/* FACT_WORLD_READABLE, for a file with this mode. */
bool file_is_world_readable(struct arena *arena, const char *real, unsigned mode,
                            const struct baseline_entry *entry);
/* The entry of a folder like /tmp that a real path is or lies in, or NULL if it is elsewhere. */
const char *file_temp_entry(struct arena *arena, const struct baseline *baseline, const char *real);
/* Looks at the disk for what a write to a real path means to git, and has the guards there found. */
struct git_facts git_facts_of(const struct judge *judge, const char *real, enum git_effect effect);
