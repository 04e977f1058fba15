#include <string.h>

#include "policy/base/path.h"
#include "supervisor/commands/commands.h"
#include "supervisor/handover/request.h"
#include "supervisor/launch/stand_in.h"
#include "supervisor/launch/title.h"
#include "supervisor/search/stand_in.h"

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
} COMMANDS[] = {
    {"check", command_check},     {"policy", command_policy},   {"session", command_session},
    {"watch", command_watch},     {"serve", command_serve},     {"hook", command_hook},
    {"setup", command_setup},     {"audit", command_audit},     {"doctor", command_doctor},
    {"outside", command_outside}, {"changes", command_changes}, {"undo", command_undo},
};

int main(int argc, char **argv) {
    if (argc > 0 && strcmp(path_basename(argv[0]), "permwrap-bash") == 0) {
        return command_shell(argc, title_clear(argc, argv));
    }
    if (argc > 0 && strcmp(argv[0], STAND_IN_NAME) == 0) {
        return stand_in_main(argc, argv);
    }
    if (argc > 0 && strcmp(argv[0], SEARCH_STAND_IN_NAME) == 0) {
        return search_stand_in_main(argc, argv);
    }
    for (size_t i = 0; argc > 1 && i < COUNT(COMMANDS); i++) {
        if (strcmp(argv[1], COMMANDS[i].name) == 0) {
            return COMMANDS[i].run(argc - 1, argv + 1);
        }
    }
    return command_run(argc, title_clear(argc, argv));
}
