#include "supervisor/monitor/sockets/network.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "policy/decide/network.h"
#include "supervisor/kernel/landlock.h"
#include "supervisor/kernel/syscalls.h"
#include "supervisor/secrets/authority.h"

struct network *network_new(struct arena *arena, const struct policy *policy, int landlock_abi,
                            unsigned *variant) {
    struct network *network = arena_alloc(arena, sizeof *network);
    network->landlock_abi = landlock_abi;
    network->helper.name = "network";
    network->helper.program =
        arena_printf(arena, "%s/" NETWORK_HELPER_PROGRAM, policy_places(policy)->lib_dir);
    network->open = network->allows_all = network_is_open(policy);
    network->landlock_suffices = landlock_abi >= (network->open ? LANDLOCK_ABI_UNIX : LANDLOCK_ABI_UDP);
    network->has_getfd = syscall(SYS_pidfd_getfd, -1, 0, 0) < 0 && errno == EBADF;
    *variant |= (network->open && network->landlock_suffices ? RUN_DIRECT : 0U) |
                (network->has_getfd ? 0U : RUN_NO_GETFD);
    return network;
}

void network_watch(struct network *network, unsigned *variant) {
    network->open = false;
    network->landlock_suffices = network->landlock_abi >= LANDLOCK_ABI_UDP;
    *variant &= ~(unsigned)RUN_DIRECT;
}

const char *network_open_proxy(struct network *network, struct arena *arena, const char *const *environment) {
    if (network->open) {
        return NULL;
    }
    upstream_read(&network->upstream, arena, environment);
    int port = listeners_open_proxy(&network->listeners);
    return port < 0 ? NULL : arena_printf(arena, "127.0.0.1:%d", port);
}

void network_stop_helpers(const struct run_plan *plan) {
    helper_stop(&plan->network->helper);
    if (plan->authority) {
        helper_stop(&plan->authority->helper);
    }
}
