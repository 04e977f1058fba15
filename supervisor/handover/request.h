/*
 * How a program that a confined agent starts reaches the session, which runs it outside the agent's filter.
 *
 * The agent's monitor sends the session two sockets, and gives their other ends to the process that made the
 * exec, which becomes a stand-in. Over `setup` come the program and its working directory, from the monitor,
 * and then the stand-in's descriptors. Over `control` the stand-in sends the numbers of signals, and gets
 * wait statuses.
 *
 * Only the pid can be trusted. All the rest is the agent's choice, as it is for any exec.
 */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "policy/base/arena.h"

/* The stand-in is permwrap with this argv[0], and "CONTROL SETUP" as its argument. */
#define STAND_IN_NAME "permwrap-stand-in"

struct handed_program {
    const char *path; /* as given to exec */
    const char *const *argv;
    /* NAME=VALUE for what the agent has set, and NAME alone for what it passes on as it got it. */
    const char *const *environment;
};

struct handover_sockets {
    int control;
    int setup;
};

/* What a process keeps across an exec, apart from its descriptors. */
struct handed_state {
    sigset_t ignored;
    mode_t umask;
    int terminal; /* the descriptor of a controlling terminal that the stand-in has given up, or -1 */
};

/* All of these return 0 or -errno. The monitor's part yields the stand-in's ends. */
int handover_send(int session, pid_t pid, const struct handed_program *program, int folder,
                  struct handover_sockets *ret_sockets);
/* The program alone, with a handle on its working directory, or -1 for the receiver's own. */
int handover_send_program(int setup, const struct handed_program *program, int folder);
/* The stand-in's part: every descriptor but the two sockets. It closes them. */
int handover_send_process(struct handover_sockets sockets, const struct handed_state *state);

/* The session's parts, in their order. -EPIPE if no more will come. */
int handover_accept(int monitor, pid_t *ret_pid, struct handover_sockets *ret_sockets);
/* Also enters the program's working directory. */
int handover_receive_program(struct arena *arena, int setup, struct handed_program *ret_program);
/*
 * Gives this process the stand-in's descriptors, under the same numbers, and closes `setup`. `*kept` is a
 * descriptor of its own, which is moved out of their way. It must have no other above 2.
 */
int handover_receive_process(struct arena *arena, int setup, int *kept, struct handed_state *ret_state);
