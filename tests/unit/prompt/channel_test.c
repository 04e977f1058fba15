#include <criterion/criterion.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "supervisor/prompt/channel.h"

static void confine_self(void) {
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &allow});
}

Test(channel, a_more_confined_peer_is_turned_away, .timeout = 20) {
    struct arena arena = {0};
    char folder[] = "/tmp/permwrap-channel-XXXXXX";
    cr_assert_not_null(mkdtemp(folder));
    const char *path = path_join(&arena, folder, "test.sock");
    AUTO_FD int listener = channel_listen(path);
    for (int confined = 0; confined < 2; confined++) {
        pid_t child = fork();
        if (child == 0) {
            if (confined) {
                confine_self();
            }
            deadline_wait(&DEADLINE_NONE, channel_connect(path), POLLIN);
            _exit(0);
        }
        deadline_wait(&DEADLINE_NONE, listener, POLLIN);
        int fd = channel_accept(listener);
        cr_assert(confined ? fd == -EPERM : fd >= 0);
        close_fd(&fd);
        waitpid(child, NULL, 0);
    }
    unlink(path);
    rmdir(folder);
    arena_free(&arena);
}
