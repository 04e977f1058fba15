#include "supervisor/helpers/network/jobs.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/helpers/protocol/transport.h"
#include "supervisor/kernel/confine.h"
#include "supervisor/kernel/thread.h"

enum { CONTROL = STDIN_FILENO, STACK_SIZE = 512 << 10 };
enum { MAX_CONNECTIONS = 2048, DESCRIPTORS_PER_CONNECTION = 3, SPARE_DESCRIPTORS = 16 };

static struct rlimit descriptors;
static atomic_uint connection_count;

struct service {
    void (*serve)(void *connection);
    void *connection;
};

/* Keeps nothing of the supervisor's but the control socket. */
static int drop_inherited(void) {
    int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (null < 0 || dup2(null, STDOUT_FILENO) < 0 || dup2(null, STDERR_FILENO) < 0 || chdir("/") < 0) {
        return -errno;
    }
    closefrom(STDERR_FILENO + 1);
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGPIPE);
    return sigprocmask(SIG_SETMASK, &blocked, NULL) < 0 ? -errno : 0;
}

/* Returns false when there will be none. */
static bool do_next_job(void (*do_job)(struct job *job)) {
    static struct helper_job message;
    int fds[TRANSPORT_MAX_FDS];
    long length =
        transport_receive(CONTROL, &message, sizeof message, fds) - (long)offsetof(struct helper_job, packet);
    struct job job = {message.kind, message.packet, (size_t)length, fds[0], fds[1]};
    if (length >= 0) {
        do_job(&job);
    }
    close_fd(&job.channel);
    close_fd(&job.client);
    return length >= 0;
}

_Noreturn void jobs_serve(int argc, char **argv, void (*do_job)(struct job *job)) {
    getrlimit(RLIMIT_NOFILE, &descriptors);
    mallopt(M_ARENA_MAX, 1);
    int32_t status = argc == 2 && strcmp(argv[1], PERMWRAP_VERSION) == 0 ? drop_inherited() : -ENOPKG;
    status = status < 0 ? status : confine_parser(PARSER_HELPER);
    if (file_write_all(CONTROL, &status, sizeof status) == 0 && status == 0) {
        while (do_next_job(do_job)) {
        }
    }
    _exit(status < 0);
}

static void *run_service(void *argument) {
    struct service *service = argument;
    service->serve(service->connection);
    free(service);
    connection_count--;
    return NULL;
}

bool jobs_start_connection(void (*serve)(void *connection), void *connection) {
    struct service *service = must_realloc(NULL, sizeof *service);
    *service = (struct service){serve, connection};
    rlim_t count = ++connection_count;
    if (count <= MAX_CONNECTIONS &&
        count * DESCRIPTORS_PER_CONNECTION + SPARE_DESCRIPTORS <= descriptors.rlim_cur &&
        thread_start(run_service, service, STACK_SIZE, NULL) == 0) {
        return true;
    }
    free(service);
    connection_count--;
    return false;
}
