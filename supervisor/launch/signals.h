/* permwrap blocks signals for itself, and gives the command the state that permwrap was started with. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* As in the shell, a death by a signal has this status plus its number. */
enum { SIGNAL_STATUS = 128 };

struct signal_state {
    sigset_t mask;
    bool ignores_children;
};

/* Blocks the signals that are forwarded to the command, SIGCHLD and SIGPIPE. */
void signals_hold(struct signal_state *ret_original);
void signals_restore(const struct signal_state *original);
/* The signals that are forwarded, and SIGCHLD. */
sigset_t signals_watched(void);
/* Whether a watched signal, with this si_code, is to be passed on to the command. */
bool signals_is_for_command(int number, int code);
/* Reads one signal from a signalfd, and sends its number to `peer` if it is for the command. */
void signals_forward(int signals, int peer);
/* The status as a shell would report it. */
int signals_exit_status(int wait_status);
/* Ends this process with the same status or by the same signal. */
_Noreturn void signals_end_like(int wait_status);
