/* Runs when the shim is loaded into a program, before the program's own code. */
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/environment.h"
#include "preload/core/shim.h"
#include "preload/protocol/protocol.h"

extern __attribute__((visibility("hidden"))) struct next __start_nexts[];
extern __attribute__((visibility("hidden"))) struct next __stop_nexts[];

/*
 * Whether only the shim's own variables stand before RESTORED_MARKER. A static program cannot hide the
 * marker, and may pass it on behind variables of its own.
 */
static bool was_restored(char **marker) {
    for (char **entry = environ; entry < marker; entry++) {
        if (!environment_value(*entry, "LD_PRELOAD") && *entry != shim.socket) {
            return false;
        }
    }
    return true;
}

/*
 * What an exec put back stands first in the list, ended by the marker. A program that was given an empty
 * environment is to see an empty one.
 */
static void read_environment(void) {
    for (char **entry = environ; entry && *entry; entry++) {
        if (environment_value(*entry, SOCKET_VARIABLE)) {
            shim.socket = *entry;
        } else if (strcmp(*entry, RESTORED_MARKER) == 0 && was_restored(entry)) {
            environ = entry + 1;
        }
    }
}

__attribute__((constructor)) static void load(void) {
    int saved = errno;
    bool all_found = true;
    for (struct next *next = __start_nexts; next < __stop_nexts; next++) {
        all_found &= shim_next(next) != NULL;
    }
    if (!all_found) {
        dlerror(); /* the program must not find this failure there */
    }
    Dl_info own;
    shim.path = dladdr(&shim, &own) ? own.dli_fname : NULL;
    read_environment();
    errno = saved;
}

/* AddressSanitizer would refuse to run behind another preload. */
EXPORT const char *__asan_default_options(void);
const char *__asan_default_options(void) {
    return "verify_asan_link_order=0";
}
