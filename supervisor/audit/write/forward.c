#include "supervisor/audit/write/forward.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>
#include <unistd.h>

#include "policy/base/error.h"
#include "policy/base/text.h"

/* syslog(3) is not used: it hides failures, and a stuck daemon would stall every exec. */
void forward_send(struct forward *forward, const char *json, bool refusal) {
    if (forward->fd < 0) {
        const struct timeval longest_wait = {.tv_usec = 200L * 1000};
        forward->fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
        setsockopt(forward->fd, SOL_SOCKET, SO_SNDTIMEO, &longest_wait, sizeof longest_wait);
    }
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", forward->socket_path);
    struct text message = {0};
    text_addf(&message, "<%d>permwrap[%d]: %s", LOG_AUTHPRIV | (refusal ? LOG_WARNING : LOG_INFO), getpid(),
              json);
    int flags = MSG_NOSIGNAL | (forward->failed ? MSG_DONTWAIT : 0);
    if (TEMP_FAILURE_RETRY(sendto(forward->fd, message.data, message.length, flags,
                                  (const struct sockaddr *)&address, sizeof address)) < 0 &&
        !forward->failed) {
        forward->failed = true;
        report("cannot copy audit records to syslog at %s: %m; the log file still gets them",
               forward->socket_path);
    }
    text_free(&message);
}
