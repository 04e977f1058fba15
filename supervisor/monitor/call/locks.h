/*
 * The locks by which the workers of one run keep out of each other's way. A worker that needs more than one
 * takes them in the order of the members. It holds none of them while it waits for a human or a peer.
 */
#pragma once

#include <pthread.h>

struct locks {
    /*
     * Held for reading from resolving a name to acting on it. A rename holds it for writing, so no file
     * changes its name between the decision about it and its use.
     */
    pthread_rwlock_t names;
    /* Held around a call that creates a file, by workers that have to share one umask. */
    pthread_mutex_t umask;
    /* Held for reading while a descriptor has been given to a caller and is still open here too. */
    pthread_rwlock_t handovers;
};

void locks_init(struct locks *locks);
/*
 * Waits until the supervisor has closed its copy of each descriptor that a caller has by now. Such a copy
 * would keep a file lock held, a FIFO open or a program's file busy after the caller has closed its own.
 */
void locks_await_handovers(struct locks *locks);
