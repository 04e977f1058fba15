/*
 * What each known agent's own processes need. Nothing that the agent starts gets any of it, apart from what a
 * row shares. All lists are words, separated by spaces, with wildcards; any may be NULL.
 */
#pragma once

#include "policy/knowledge/agents.h"

/* A name stands for all that is below it too, and "*" for the whole folder. A list of these ends with a
 * zeroed one. */
struct profile_folder {
    const char *usual; /* absolute, or in HOME; "%p" is the project, "%t" its TMPDIR, and "%u" in a name the
                          user's id */
    const char *variable; /* that moves it, or NULL */
    const char *below;    /* its name in the folder that the variable gives */
    const char *reads;
    /* And reads. Nothing here may be code or settings that an unconfined launch would run. */
    const char *writes;
    const char *makes;    /* where it may only use what it has made: other launches keep theirs there too */
    const char *probes;   /* what is otherwise refused without a prompt */
    const char *tidies;   /* what it may only remove */
    const char *shared;   /* what its commands may read and run; without wildcards */
    const char *settings; /* files that it may write unasked, if only harmless keys change */
};

/* The keys of a settings file, as paths with dots. A list of these ends with a zeroed one. */
struct profile_keys {
    const char *files;
    const char *harmless;
    const char *except;
    /* Harmless in the entry of the session's own project, if trusting that would start nothing. */
    const char *trust;
};

/* A program that the agent starts for its own ends. It asks nothing. A list of these ends with a zeroed one.
 */
struct profile_helper {
    const char *programs;
    const char *argument; /* one of its arguments or variables must match */
    struct profile_folder folder;
    const char *variable; /* NAME=VALUE to give it, or NULL */
};

struct profile {
    const char *packages; /* the real paths of the programs that are the agent itself */
    const struct profile_folder *folders;
    const struct profile_keys *keys;
    const struct profile_helper *helpers;
    const char *absent;           /* slow programs that it does as well without, and so does not find */
    const char *own_shells;       /* that it never runs the model's commands with */
    const char *project_settings; /* in a project: what the agent runs once it trusts the folder */
    const char *probes;           /* as for path_is_listed: refused without a prompt */
    const char *hosts;            /* of its models and its login, on the HTTPS port */
    const char *host_variables;   /* that hold the URL of one more */
    const char *quiet_hosts;      /* telemetry and updates: refused without a prompt */
    const char *login_hosts;      /* whose pages it may open in the user's browser */
    const char *variables;        /* NAME=VALUE, for its launch */
    /* NULL, or NULL-terminated lists that go before the user's arguments. */
    const char *const *arguments;
    const char *const *hook_arguments; /* unless its own files name permwrap's hook */
    bool reads_again;                  /* after a command such as `cat FILE`, it reads that file itself */
    bool indexes_project; /* it reads every file there as it starts, so only its tools ask about one */
};

const struct profile *profile_of(const struct agent *agent);

/* What the user's editor reads and keeps, when an agent starts it. */
extern const struct profile_folder EDITOR_FOLDERS[];
/* Those that agents try if the user has named none. */
extern const char USUAL_EDITORS[];
/* Names in an agent's folder that are often symlinks, besides its settings. The agent can change none of
 * them. */
extern const char LINKED_BY_USERS[];
/* The names under which an agent runs its own program as a tool. */
extern const char EMBEDDED_TOOLS[];
/* Programs that search folders for an agent's file tools. They skip what would need a prompt. */
extern const char SEARCH_PROGRAMS[];
/* Programs by which an agent looks at the machine or at GitHub of its own accord. They ask nothing either. */
extern const char SURVEY_PROGRAMS[];
/* The same for subcommands of git, which reads each file that may have changed. */
extern const char GIT_SURVEYS[];
/* Programs that show a URL in the user's browser. */
extern const char BROWSER_OPENERS[];
