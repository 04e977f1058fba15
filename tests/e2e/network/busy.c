/* A thread sends a message and then spins, or with an argument sleeps. Meanwhile main makes a UDP socket. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

static int ends[2];
static atomic_bool sent;

static void *send_and_stay(void *sleeps) {
    sendmsg(ends[0], &(struct msghdr){0}, 0);
    for (sent = 1; sent;) {
        if (sleeps) {
            pause();
        }
    }
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t thread;
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0 ||
        pthread_create(&thread, NULL, send_and_stay, argv[argc > 0]) != 0) {
        return 1;
    }
    while (!sent) {
        usleep(1000);
    }
    puts(socket(AF_INET, SOCK_DGRAM, 0) < 0 ? "refused" : "made");
    return 0;
}
