/*
 * Tells a run which sockets the project's other processes hold, so that it can find its server by the port.
 * The answer is a socket's number and owner, which /proc/net shows anyone, and never the socket itself.
 */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/base/text.h"
#include "policy/knowledge/baseline.h"
#include "supervisor/monitor/paths/resolve.h"
#include "supervisor/monitor/processes/handlers.h"

static bool links_to_socket(const struct target *link) {
    char text[sizeof "socket:["] = "";
    return readlinkat(link->parent, link->name, text, sizeof text - 1) > 0 && strcmp(text, "socket:[") == 0;
}

long handle_stat_socket(struct call *call) {
    struct target link;
    struct stat info;
    bool is_shown = resolve_entry(call, &call->args.first, 0, &link) == 0 && link.real &&
                    baseline_lists_descriptors(path_parent(call->arena, link.real)) &&
                    process_descends_from(path_proc_pid(link.real), call->plan->family) &&
                    links_to_socket(&link) && fstatat(link.parent, link.name, &info, 0) == 0 &&
                    S_ISSOCK(info.st_mode);
    return is_shown ? call_write(call, call->args.values[0], &info, sizeof info) : -EACCES;
}
