/* How calls reach the monitor and answers get back: through seccomp, or from the shim over a socket. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct request {
    uint64_t id; /* the channel's own */
    pid_t tid;
    int number;
    uint64_t args[6];
};

struct outcome {
    long result;  /* a value or -errno, unless one of the next two applies */
    bool proceed; /* the caller makes the call itself */
    int fd;       /* to hand to the caller as the result, or -1 */
    bool close_on_exec;
    bool changed;     /* opening it made or emptied a file */
    bool close_first; /* the other end of a FIFO or a terminal can tell if the supervisor still has it open */
};

struct channel {
    int fd;
    /* A signal can make a caller give up on a call that was already carried out, and then repeat it. */
    bool calls_repeat;
    /* Waits for the next call. False once there can be no more. Any number of threads may wait. */
    bool (*receive)(const struct channel *channel, struct request *ret_request);
    /* Whether the caller still waits, so that its tid cannot have passed to another thread. */
    bool (*waiting)(const struct channel *channel, const struct request *request);
    /* Whether a signal needs a caller that still waits. Such a call may end with -ERESTARTSYS. */
    bool (*is_called_away)(const struct request *request, int *sightings);
    /* False if the caller no longer waits: `outcome` is then what is still owed to it. */
    bool (*reply)(const struct channel *channel, const struct request *request, struct outcome *outcome);
};

struct channel channel_seccomp(int listener, bool killable);
/* Has each side wake the other on its own CPU. False before Linux 6.6. */
bool channel_wake_in_step(int listener);
/* Gives a waiting caller a descriptor besides its result. Returns its number there, or -errno. */
int channel_seccomp_install(const struct channel *channel, const struct request *request, int fd,
                            bool close_on_exec);
/* Listens at `path`. Returns 0 or -errno. */
int channel_shim(const char *path, struct channel *ret_channel);
