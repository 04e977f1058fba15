#include "supervisor/network/network.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "supervisor/kernel/landlock.h"
#include "supervisor/kernel/syscalls.h"

struct network *network_new(struct arena *arena, const struct policy *policy, int landlock_abi,
                            unsigned *variant) {
    struct network *network = arena_alloc(arena, sizeof *network);
    network->landlock_abi = landlock_abi;
    network->open = policy != NULL;
    network->fenced = landlock_abi >= (network->open ? LANDLOCK_ABI_UNIX : LANDLOCK_ABI_UDP);
    network->borrows = syscall(SYS_pidfd_getfd, -1, 0, 0) < 0 && errno == EBADF;
    *variant |= (network->open && network->fenced ? RUN_DIRECT : 0U) | (network->borrows ? 0U : RUN_CUSTODY);
    return network;
}
