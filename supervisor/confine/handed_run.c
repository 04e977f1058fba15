#include "supervisor/confine/handed_run.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "supervisor/confine/handed_request.h"
#include "supervisor/confine/services.h"

/* The run takes the stand-in's place in the terminal's jobs, so that Ctrl-C, Ctrl-Z and an editor work. */
static void take_place(pid_t stand_in, int terminal) {
    if (getsid(stand_in) == getsid(0)) {
        setpgid(0, getpgid(stand_in));
    } else if (setsid() > 0 && terminal >= 0) {
        ioctl(terminal, TIOCSCTTY, 0);
    }
}

static void take_state(const struct handed_state *state) {
    umask(state->umask & (S_IRWXG | S_IRWXO)); /* permwrap must be able to use the files that it makes */
    for (int number = 1; number <= SIGSYS; number++) {
        signal(number, number != SIGCHLD && sigismember(&state->ignored, number) == 1 ? SIG_IGN : SIG_DFL);
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

int handed_run(const struct confinement *confinement, pid_t stand_in, int setup, int agent_ports) {
    static struct arena arena; /* the run uses it for as long as it lasts */
    struct handed_program program;
    struct handed_state state;
    struct options options = *confinement->options;
    int result = handover_receive_program(&arena, setup, &program);
    /* The stand-in takes about as long to start as the policy takes to load. */
    if (result == 0 && !services_is_subcommand(&arena, &program)) {
        handed_request_choose_policy(confinement, &arena, &program, &options);
        run_load_policy(&options);
    }
    result = result < 0 ? result : handover_receive_process(&arena, setup, &agent_ports, &state);
    if (result < 0) {
        report("cannot take over the agent's command: %s", strerror(-result));
        return STATUS_FAILURE;
    }
    take_place(stand_in, state.terminal);
    take_state(&state);
    int status = 0;
    if (services_run(confinement, &arena, &program, &status)) {
        return status;
    }
    struct run_in_session confined = {.environment = program.environment, .agent_ports = agent_ports};
    struct handed_request request = {confinement, &arena, &program, .confined = &confined};
    struct error error;
    result = handed_request_read(&request, &error);
    return result < 0 ? exit_status(result, &error) : run_command(&options, &request.run);
}
