#include "supervisor/kernel/confine.h"

#include <errno.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "policy/base/arena.h"
#include "supervisor/kernel/landlock.h"

static int drop_capabilities(void) {
    cap_t none = cap_init();
    int result = none && cap_set_proc(none) == 0 ? 0 : -errno;
    cap_free(none);
    return result;
}

static int enter_empty_domain(void) {
    struct landlock landlock;
    int result = landlock_create(&landlock, landlock_abi(), true);
    if (result == 0) {
        result = landlock_enter(&landlock);
        close(landlock.fd);
    }
    return result;
}

int confine_parser(enum parser_kind parser) {
    int results[4];
    results[0] = prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0 ? -errno : 0;
    results[1] = drop_capabilities();
    results[2] = enter_empty_domain();
    results[3] = filter_install_for(parser);
    for (size_t i = 0; i < COUNT(results); i++) {
        if (results[i] < 0) {
            return results[i];
        }
    }
    return 0;
}
