/*
 * `permwrap outside`, when it is really started. As the whole text of a run it never is, since the gate takes
 * that over. So this is either inside a run, or in a shell that nothing confines.
 */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "policy/base/text.h"
#include "supervisor/commands/commands.h"
#include "supervisor/kernel/filter.h"
#include "supervisor/launch/launch.h"

static const char USAGE[] =
    "Usage: permwrap outside -- PROGRAM [ARG...]\n"
    "\n"
    "As the whole text of an agent's command, or of `permwrap -c`, asks the user to run one program without\n"
    "the sandbox: for sudo, Docker, or a browser's own sandbox. The words must be literal, with no pipe,\n"
    "redirect, variable, glob or ~. Only the user or an exact approval answers, and a deny rule still "
    "denies.\n"
    "\n"
    "Inside a run it is refused. In your own shell it just runs the program.\n";

int command_outside(int argc, char **argv) {
    if (same_text(argv[1], "--help") || same_text(argv[1], "-h")) {
        fputs(USAGE, stdout);
        return 0;
    }
    int first = same_text(argv[1], "--") ? 2 : 1;
    if (first >= argc || (first == 1 && argv[1][0] == '-')) {
        report("outside takes a program after --, and no option; see `permwrap outside --help`");
        return STATUS_FAILURE;
    }
    if (filter_present()) {
        report("refused `permwrap outside`: nothing leaves a run that has started. Send it as the whole "
               "command, "
               "in literal words, with no cd, &&, pipe, redirect, variable, glob or ~");
        return STATUS_REFUSED;
    }
    execvp(argv[first], argv + first);
    return launch_report_exec(argv[first], errno);
}
