#include "supervisor/monitor/call/wait.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "preload/protocol/protocol.h"
#include "supervisor/kernel/thread.h"
#include "supervisor/monitor/call/repeats.h"

/* How often a waiting call looks whether its caller has left, and how soon again if a signal is pending. */
enum { LOOK_EVERY_NS = 20 * 1000 * 1000, NS_PER_WAITING_CALL = 200 * 1000, LOOK_AGAIN_NS = 2 * 1000 * 1000 };
enum { NS_PER_SECOND = 1000 * 1000 * 1000, STACK_SIZE = 256 << 10 };
enum { MAX_WAITS = 2048, SPARE_DESCRIPTORS = 96 };

const char WAIT_NO_THREADS[] =
    "permwrap can start no more threads; raise `ulimit -u` or the cgroup's pids.max";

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
    return (!call_is_waiting(call) || call->shared->channel.is_called_away(call->request, sightings)) &&
           pthread_kill(thread, SIGRTMAX) == 0;
}

static bool finishes_within(pthread_t thread, long ns) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + ns) / NS_PER_SECOND;
    until.tv_nsec = (until.tv_nsec + ns) % NS_PER_SECOND;
    return pthread_timedjoin_np(thread, NULL, &until) == 0;
}

int wait_descriptor_budget(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return (limit.rlim_cur < INT_MAX ? (int)limit.rlim_cur : INT_MAX) - SPARE_DESCRIPTORS;
}

/* Those of its attempt, and the one that the wait itself takes. */
static int descriptors_held(const struct call *call) {
    return (int)call->attempt.handle_count + 1;
}

static void end_wait(struct call *call) {
    call->shared->waits->calls--;
    call->shared->waits->descriptors -= descriptors_held(call);
    pool_after_wait(&call->shared->pool);
}

static int refuse_wait(struct call *call, const char *why) {
    call_refuse(call, "a call that would wait for a FIFO, a peer or a prompt", why, false);
    return -EAGAIN;
}

/* Returns 0, after which end_wait must follow; or -EAGAIN with the refusal noted. */
static int begin_wait(struct call *call, bool is_limited) {
    struct waits *waits = call->shared->waits;
    close_fd(&call->worker->creator.entry);
    call->attempt.knows_creator = false;
    int calls = ++waits->calls;
    int descriptors = atomic_fetch_add(&waits->descriptors, descriptors_held(call)) + descriptors_held(call);
    const char *obstacle = pool_before_wait(&call->shared->pool) ? NULL : WAIT_NO_THREADS;
    if (is_limited && calls > MAX_WAITS) {
        obstacle = arena_printf(call->arena, "%d calls of this command are waiting already", MAX_WAITS);
    } else if (is_limited && descriptors > wait_descriptor_budget()) {
        obstacle = "the calls that wait already have used up permwrap's descriptors; raise `ulimit -Hn`";
    }
    if (obstacle) {
        end_wait(call);
    }
    return obstacle ? refuse_wait(call, obstacle) : 0;
}

/* With many calls waiting, each looks less often, so that together they take a fixed share of a CPU. */
static long pause_ns(const struct call *call, int sightings) {
    long shared_out = (long)call->shared->waits->calls * NS_PER_WAITING_CALL;
    return sightings ? LOOK_AGAIN_NS : shared_out > LOOK_EVERY_NS ? shared_out : LOOK_EVERY_NS;
}

static long run_and_watch(struct call *call, struct job job, bool is_limited) {
    call_release_names(call);
    if (begin_wait(call, is_limited) < 0) {
        return -EAGAIN;
    }
    struct absence absence;
    repeats_leave(call, &absence);
    pthread_t thread;
    if (thread_start(run_job, &job, STACK_SIZE, &thread) < 0) {
        job.result = refuse_wait(call, WAIT_NO_THREADS);
    } else {
        for (int sightings = 0; !finishes_within(thread, pause_ns(call, sightings));) {
            wait_stop_if_deserted(call, thread, &sightings);
        }
    }
    end_wait(call);
    repeats_return(call, &absence);
    return job.result == -EINTR ? -ERESTARTSYS : job.result;
}

long wait_for_work(struct call *call, long (*work)(void *argument), void *argument) {
    return run_and_watch(call, (struct job){work, argument, 0}, true);
}

long wait_to_end_another(struct call *call, long (*work)(void *argument), void *argument) {
    return run_and_watch(call, (struct job){work, argument, 0}, false);
}

int wait_for_answer(struct call *call) {
    if (begin_wait(call, true) < 0) {
        return -EAGAIN;
    }
    repeats_end_turn(call);
    int result = authorize_ask(&call->auth);
    end_wait(call);
    repeats_take_turn(call);
    return result;
}
