#include "supervisor/broker/wait.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/broker/settle.h"
#include "supervisor/kernel/thread.h"
#include "supervisor/protocol.h"

enum { LOOK_AGAIN_NS = 2 * 1000 * 1000 };
enum { LOOK_EVERY_NS = 20 * 1000 * 1000, NS_PER_SECOND = 1000 * 1000 * 1000, STACK_SIZE = 256 << 10 };

struct job {
    long (*work)(void *argument);
    void *argument;
    long result;
};

static void interrupt(int number) {
    (void)number;
}

static void *run_job(void *argument) {
    struct job *job = argument;
    sigset_t wake;
    sigemptyset(&wake);
    sigaddset(&wake, SIGRTMAX);
    sigaction(SIGRTMAX, &(struct sigaction){.sa_handler = interrupt}, NULL);
    pthread_sigmask(SIG_UNBLOCK, &wake, NULL);
    job->result = job->work(job->argument);
    return NULL;
}

bool wait_stop_if_deserted(const struct call *call, pthread_t thread, int *sightings) {
    return (!call_is_waiting(call) || call->broker->channel.is_called_away(call->request, sightings)) &&
           pthread_kill(thread, SIGRTMAX) == 0;
}

static bool finishes_within(pthread_t thread, long ns) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + ns) / NS_PER_SECOND;
    until.tv_nsec = (until.tv_nsec + ns) % NS_PER_SECOND;
    return pthread_timedjoin_np(thread, NULL, &until) == 0;
}

long wait_for_work(struct call *call, long (*work)(void *argument), void *argument) {
    struct job job = {work, argument, -ENOMEM};
    pthread_t thread;
    struct absence absence;
    call_release_names(call);
    repeats_leave(call, &absence);
    workers_before_wait(call->broker);
    if (thread_start(run_job, &job, STACK_SIZE, &thread) == 0) {
        for (int sightings = 0; !finishes_within(thread, sightings ? LOOK_AGAIN_NS : LOOK_EVERY_NS);) {
            wait_stop_if_deserted(call, thread, &sightings);
        }
    }
    workers_after_wait(call->broker);
    repeats_return(call, &absence);
    return job.result == -EINTR ? -ERESTARTSYS : job.result;
}

int wait_for_answer(struct call *call) {
    const struct program *program = call_program(call);
    const char *const *own_argv = program ? program->lineage.argv : NULL;
    AUTO_FD int gone = (int)syscall(SYS_pidfd_open, call_pid(call), 0);
    const struct question question = {call->asks, call->ask_count,
                                      call->asking_argv ? call->asking_argv : own_argv, call_pid(call), gone};
    struct answer answer = {0};
    if (call->worker) { /* the proxy's requests have threads of their own */
        repeats_end_turn(call);
        workers_before_wait(call->broker);
    }
    prompter_ask(call->broker->plan.prompter, &question, &answer);
    if (call->worker) {
        workers_after_wait(call->broker);
        repeats_take_turn(call);
    }
    call->asks = NULL;
    call->ask_count = 0;
    return settle_answer(call, &question, &answer);
}
