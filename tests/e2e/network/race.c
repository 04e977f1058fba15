/* Connects and sends while a second thread swaps the address, and the socket, for ones that lead to $OUT. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <pthread.h>

enum { ROUNDS = 1500, SWAPPED = 100 };

static struct sockaddr_un own = {AF_UNIX, "own"};
static struct sockaddr_un stream = {AF_UNIX, ""};
static struct sockaddr_un datagram = {AF_UNIX, ""};
static volatile struct sockaddr_un changing;
static char byte = 'x';
static struct iovec part = {&byte, 1};
static volatile struct msghdr message = {.msg_namelen = sizeof datagram, .msg_iov = &part, .msg_iovlen = 1};
static int streams[2];
static int datagrams[2];

static void *swap(void *unused) {
    for (unsigned turn = 0;; turn++) {
        changing = turn & 1 ? own : stream;
        message.msg_name = turn & 2 ? &datagram : NULL;
        dup2(turn & 4 ? datagrams[0] : streams[0], SWAPPED);
    }
    return unused;
}

int main(void) {
    snprintf(stream.sun_path, sizeof stream.sun_path, "%s/s-stream", getenv("OUT"));
    snprintf(datagram.sun_path, sizeof datagram.sun_path, "%s/s-datagram", getenv("OUT"));
    int server = socket(AF_UNIX, SOCK_STREAM, 0);
    pthread_t thread;
    if (bind(server, (struct sockaddr *)&own, sizeof own) < 0 || listen(server, ROUNDS) < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM, 0, streams) < 0 ||
        socketpair(AF_UNIX, SOCK_DGRAM, 0, datagrams) < 0 || pthread_create(&thread, NULL, swap, NULL) != 0) {
        return 1;
    }
    for (int round = 0; round < ROUNDS; round++) {
        int client = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
        (void)!connect(client, (struct sockaddr *)&changing, sizeof changing);
        close(client);
        sendmsg(SWAPPED, (struct msghdr *)&message, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (round == ROUNDS / 2) {
            datagrams[0] = socket(AF_UNIX, SOCK_DGRAM, 0);
        }
        usleep(1);
    }
    puts("done");
    return 0;
}
