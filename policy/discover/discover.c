#include "policy/discover/discover.h"

#include "policy/knowledge/guards/path_programs.h"
#include "policy/knowledge/guards/service_sockets.h"
#include "policy/knowledge/guards/user_files.h"

void discover_guards(struct guards *guards, struct listings *listings) {
    user_files_guard_start_up(guards);
    path_programs_guard(guards);
    service_sockets_guard(guards);
    settings_guard_names(guards, listings);
}
