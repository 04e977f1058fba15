/* Makes a call that waits for a peer, disturbs it, and prints how that ends: waits CALL DISTURBANCE */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

/* A signal that comes just before the call is lost, so it is sent again. But no call may sit out many. */
enum { TICK_US = 30 * 1000, TICKS_BEFORE_PEER = 3, MAX_TICKS = 20 };

static const struct sockaddr_un ADDRESS = {AF_UNIX, "peer"};
static int server = -1;
static int client = -1;

static void make_fifo(void) {
    mkfifo(ADDRESS.sun_path, 0600);
}

static int open_to_read(void) {
    return open(ADDRESS.sun_path, O_RDONLY);
}

static int open_to_write(void) {
    return open(ADDRESS.sun_path, O_WRONLY);
}

static int open_stream(void) {
    return fopen(ADDRESS.sun_path, "r") ? 0 : -1;
}

static int reopen_to_read(void) {
    return freopen(ADDRESS.sun_path, "r", stdin) ? 0 : -1;
}

static int reopen_to_write(void) {
    return freopen(ADDRESS.sun_path, "w", stdin) ? 0 : -1;
}

static int connect_client(void) {
    return connect(client, (const struct sockaddr *)&ADDRESS, sizeof ADDRESS);
}

static int send_datagram(void) {
    return (int)sendto(client, "a", 1, 0, (const struct sockaddr *)&ADDRESS, sizeof ADDRESS);
}

static void make_sockets(int type) {
    server = socket(AF_UNIX, type | SOCK_NONBLOCK, 0);
    client = socket(AF_UNIX, type, 0);
    if (bind(server, (const struct sockaddr *)&ADDRESS, sizeof ADDRESS) < 0) {
        exit(2);
    }
}

static void fill_backlog(void) {
    make_sockets(SOCK_STREAM);
    listen(server, 0);
    connect_client();
    client = socket(AF_UNIX, SOCK_STREAM, 0);
}

static void fill_queue(void) {
    make_sockets(SOCK_DGRAM);
    fcntl(client, F_SETFL, O_NONBLOCK);
    while (send_datagram() > 0) {
    }
    fcntl(client, F_SETFL, 0);
}

static int accept_one(void) {
    return accept(server, NULL, NULL);
}

static int drain_queue(void) {
    char byte = 0;
    while (recv(server, &byte, 1, 0) > 0) {
    }
    return 0;
}

static const struct waiting_call {
    const char *name;
    void (*prepare)(void);
    int (*make)(void);
    int (*be_peer)(void);
} CALLS[] = {
    {"read", make_fifo, open_to_read, open_to_write},
    {"write", make_fifo, open_to_write, open_to_read},
    {"fopen", make_fifo, open_stream, open_to_write},
    {"freopen-read", make_fifo, reopen_to_read, open_to_write},
    {"freopen-write", make_fifo, reopen_to_write, open_to_read},
    {"connect", fill_backlog, connect_client, accept_one},
    {"send", fill_queue, send_datagram, drain_queue},
};

static const struct waiting_call *call;
static volatile sig_atomic_t ticks;
static sem_t peer_wanted;
static sigjmp_buf way_out;

static void print(int result) {
    puts(result < 0 ? strerror(errno) : "done");
}

static void start_ticks(void (*handler)(int), int flags) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, TICK_US}, {0, TICK_US}}, NULL);
}

static void stop_ticks(void) {
    (void)signal(SIGALRM, SIG_IGN);
}

static void count_tick(int number) {
    if (++ticks > MAX_TICKS) {
        _exit(number);
    }
}

static void interrupt(void) {
    start_ticks(count_tick, 0);
    int result = call->make();
    stop_ticks();
    print(result);
}

static void *be_peer_when_wanted(void *unused) {
    while (sem_wait(&peer_wanted) < 0) {
    }
    call->be_peer();
    return unused;
}

static void start_peer(void) {
    pthread_t thread;
    sem_init(&peer_wanted, 0, 0);
    pthread_create(&thread, NULL, be_peer_when_wanted, NULL);
}

static void interrupt_among_threads(void) {
    start_peer();
    interrupt();
}

static void want_peer_soon(int number) {
    (void)number;
    if (++ticks == TICKS_BEFORE_PEER) {
        stop_ticks();
        sem_post(&peer_wanted);
    }
}

static void restart(void) {
    start_peer();
    start_ticks(want_peer_soon, SA_RESTART);
    print(call->make());
}

/* A reader that has gone must not pass for one, or what is then written is lost. */
static void look_for_reader(void) {
    if (call->be_peer == open_to_write) {
        print(open(ADDRESS.sun_path, O_WRONLY | O_NONBLOCK));
    }
}

static void jump_out(int number) {
    stop_ticks();
    siglongjmp(way_out, number);
}

static void jump(void) {
    if (sigsetjmp(way_out, true) == 0) {
        start_ticks(jump_out, SA_RESTART);
        print(call->make());
    }
    look_for_reader();
}

static void *make_call(void *unused) {
    print(call->make());
    return unused;
}

static void cancel(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, make_call, NULL);
    usleep(TICK_US);
    pthread_cancel(thread);
    pthread_join(thread, NULL);
    look_for_reader();
}

static void kill_caller(void) {
    pid_t child = fork();
    if (child == 0) {
        _exit(call->make());
    }
    usleep(TICK_US);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    look_for_reader();
    if (call->be_peer == open_to_read) { /* a writer that has gone would give it an early end of file */
        struct pollfd reader = {.fd = open(ADDRESS.sun_path, O_RDONLY | O_NONBLOCK), .events = POLLIN};
        printf("%d\n", poll(&reader, 1, TICK_US / 1000));
    }
}

static const struct {
    const char *name;
    void (*run)(void);
} DISTURBANCES[] = {
    {"interrupt", interrupt}, {"interrupt-among-threads", interrupt_among_threads},
    {"restart", restart},     {"jump", jump},
    {"cancel", cancel},       {"kill", kill_caller},
};

int main(int argc, char **argv) {
    for (size_t i = 0; argc == 3 && i < sizeof CALLS / sizeof *CALLS; i++) {
        call = strcmp(argv[1], CALLS[i].name) == 0 ? &CALLS[i] : call;
    }
    for (size_t i = 0; call && i < sizeof DISTURBANCES / sizeof *DISTURBANCES; i++) {
        if (strcmp(argv[2], DISTURBANCES[i].name) == 0) {
            call->prepare();
            DISTURBANCES[i].run();
            return 0;
        }
    }
    return 2;
}
