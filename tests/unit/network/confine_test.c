/* What the network helper can still do once it has confined itself. */
#include "supervisor/kernel/confine.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "policy/base/arena.h"

enum { FAILED = 20, NOT_CONFINED };

static int pair[2];

static bool reads_a_file(void) {
    return open("/proc/self/status", O_RDONLY) >= 0;
}

static bool runs_a_program(void) {
    return execl("/bin/true", "true", NULL) == 0;
}

static bool makes_a_socket(void) {
    return socket(AF_UNIX, SOCK_DGRAM, 0) >= 0;
}

static bool sends_with_room_for_an_address(void) {
    return sendmsg(pair[0], &(struct msghdr){0}, 0) >= 0 || sendto(pair[0], "", 0, 0, NULL, 0) >= 0;
}

static bool signals(void) {
    return kill(getpid(), 0) == 0;
}

static bool forks(void) {
    return syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) >= 0;
}

static bool maps_code(void) {
    return mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
}

static bool writes_to_its_socket(void) {
    return write(pair[0], "x", 1) == 1;
}

static int status_of(bool (*attempt)(void), bool confined) {
    pid_t child = fork();
    if (child == 0) {
        syscall(SYS_exit_group, confined && confine_parser(PARSER_HELPER) < 0 ? NOT_CONFINED
                                : attempt()                                   ? 0
                                                                              : FAILED);
    }
    int status = 0;
    return waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

Test(helper, it_can_use_its_descriptors_and_nothing_else) {
    bool (*const attempts[])(void) = {
        reads_a_file, runs_a_program, makes_a_socket, sends_with_room_for_an_address,
        signals,      forks,          maps_code};
    if (syscall(SYS_landlock_create_ruleset, NULL, 0, 1) < 0) {
        cr_skip_test("needs Landlock, which emulators lack");
    }
    cr_assert_eq(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair), 0);
    cr_expect_eq(status_of(writes_to_its_socket, true), 0);
    for (size_t i = 0; i < COUNT(attempts); i++) {
        cr_expect_eq(status_of(attempts[i], false), 0, "attempt %zu fails even unconfined", i);
        cr_expect_eq(status_of(attempts[i], true), FAILED, "attempt %zu", i);
    }
}
