/* What is settled about a run before its command starts. None of these members changes afterwards. */
#pragma once

#include "policy/knowledge/baseline.h"
#include "policy/knowledge/profiles/installation.h"
#include "supervisor/kernel/inherited.h"
#include "supervisor/monitor/authorize/notices.h"
#include "supervisor/prompt/prompter.h"

/* The real paths at and below which Landlock lets programs run. */
struct runnable {
    const char **paths;
    size_t count; /* 0 if the monitor need not look */
};

/* What a confined agent's own run has besides. */
struct agent_link {
    const struct installation *installation;
    int session;                    /* takes the programs that the agent starts */
    const char *const *environment; /* that the agent was started with */
    const char *temp_dir;
    _Atomic pid_t first_process;
    /* NULL, or the real path of the settings that the agent reads with hooks added, which it does not save.
     */
    const char *hooked_settings;
    const char *(*edit_hooks)(const struct agent_link *link, struct arena *arena, const char *text,
                              bool adds);
    const void *hooks; /* for that function */
};

struct run_plan {
    const struct policy *policy;
    const struct places *places;
    const struct baseline *baseline;
    struct audit *audit;
    struct journal *journal; /* NULL if it is switched off */
    struct notices *notices;
    struct prompter *prompter;
    struct network *network;
    struct authority *authority; /* with the run's tokens; NULL if it has none */
    struct runnable *runnable;   /* filled in with the Landlock ruleset */
    struct agent_link *agent;    /* or NULL */
    struct inherited inherited;
    struct run_source source;
    const char *typed;
    unsigned variant;   /* RUN_ facts */
    const char *family; /* the process name of every supervisor in this project */
    bool takes_shortcuts;
    bool starts_shell;              /* the first exec is the shell for text that the gate has judged */
    const struct decision *granted; /* the asks that were approved at the gate */
    size_t granted_count;
};

/* A judge for the run that knows nothing of any caller. */
static inline struct judge plan_judge(const struct run_plan *plan, struct arena *arena) {
    return (struct judge){
        .policy = plan->policy, .baseline = plan->baseline, .lookups = &DISK_LOOKUPS, .arena = arena};
}
