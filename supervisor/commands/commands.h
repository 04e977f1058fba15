/* The subcommands. Each gets argv from its own name on, prints its own --help and returns the exit status. */
#pragma once

#include "supervisor/context/options.h"

int command_run(int argc, char **argv);
int command_shell(int argc, char **argv); /* permwrap-bash */
int command_outside(int argc, char **argv);
int command_check(int argc, char **argv);
int command_policy(int argc, char **argv);
int command_session(int argc, char **argv);
/* What `session` and `permwrap AGENT` do once the options are read. `argv` is the agent's. */
int command_agent(const struct options *options, bool unconfined, char **argv);
int command_watch(int argc, char **argv);
int command_serve(int argc, char **argv);
int command_hook(int argc, char **argv);
int command_setup(int argc, char **argv);
int command_audit(int argc, char **argv);
int command_changes(int argc, char **argv);
int command_undo(int argc, char **argv);
int command_doctor(int argc, char **argv);
