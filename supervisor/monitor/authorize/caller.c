#include "supervisor/monitor/authorize/caller.h"

#include "supervisor/kernel/process.h"

pid_t caller_pid(struct caller *caller) {
    if (!caller->pid) {
        caller->pid = process_of(caller->arena, caller->tid);
    }
    return caller->pid;
}

struct program *caller_program(struct caller *caller) {
    if (!caller->program_sought && caller->ancestry->command_started) {
        caller->program = ancestry_find(caller->ancestry, caller_pid(caller), &caller->started);
        caller->program_sought = true;
    }
    return caller->program;
}

const struct lineage *caller_lineage(struct caller *caller) {
    const struct program *program = caller_program(caller);
    return program ? &program->lineage : NULL;
}

void caller_release(struct caller *caller) {
    ancestry_release(caller->ancestry, caller->program);
    caller->program = NULL;
    caller->program_sought = false;
}
