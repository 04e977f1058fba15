/* The network helper: it confines itself, and then does the supervisor's jobs. See protocol/messages.h. */
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/helpers/network/confine.h"
#include "supervisor/helpers/network/dns.h"
#include "supervisor/helpers/network/proxy.h"
#include "supervisor/helpers/protocol/transport.h"

enum { CONTROL = STDIN_FILENO };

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

/* It never waits for a client, so the next job is read at once. Returns false when there will be none. */
static bool do_next_job(rlim_t descriptor_limit) {
    static struct helper_job job;
    int fds[TRANSPORT_MAX_FDS];
    long length =
        transport_receive(CONTROL, &job, sizeof job, fds) - (long)offsetof(struct helper_job, packet);
    AUTO_FD int channel = fds[0];
    AUTO_FD int client = fds[1];
    if (length < 0) {
        return false;
    }
    if (job.kind == JOB_PROXY) {
        proxy_start(take_fd(&channel), take_fd(&client), descriptor_limit);
    } else if (job.kind == JOB_DNS_QUERY) {
        const struct dns_question question = dns_read_query(job.packet, (size_t)length);
        file_write_all(channel, &question, sizeof question);
    } else {
        const struct dns_records records = dns_read_answer(job.packet, (size_t)length);
        file_write_all(channel, &records, sizeof records);
    }
    return true;
}

int main(int argc, char **argv) {
    struct rlimit descriptors = {0};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    mallopt(M_ARENA_MAX, 1);
    int32_t status = argc == 2 && strcmp(argv[1], PERMWRAP_VERSION) == 0 ? drop_inherited() : -ENOPKG;
    status = status < 0 ? status : confine_helper();
    if (file_write_all(CONTROL, &status, sizeof status) == 0 && status == 0) {
        while (do_next_job(descriptors.rlim_cur)) {
        }
    }
    _exit(status < 0);
}
