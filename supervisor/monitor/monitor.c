#include "supervisor/monitor/monitor.h"

#include <sched.h>

#include "policy/base/file.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/kernel/thread.h"
#include "supervisor/monitor/call/repeats.h"
#include "supervisor/monitor/call/wait.h"
#include "supervisor/monitor/dispatch.h"
#include "supervisor/monitor/files/blocking_open.h"
#include "supervisor/monitor/files/drafts.h"
#include "supervisor/monitor/files/plain_read.h"
#include "supervisor/monitor/git/drafts.h"
#include "supervisor/monitor/paths/made.h"
#include "supervisor/monitor/processes/waivers.h"

/* Workers use it until the process is gone. Being static, its pages cost nothing until they are touched. */
static struct {
    const struct run_plan *plan;
    struct shared shared;
    struct waits waits;
    struct blocking_opens blocking_opens;
    struct waivers waivers;
    struct repeats repeats;
    struct plain_reads plain_reads;
    struct made made;
    struct drafts drafts;
    struct git_drafts git_drafts;
} monitor;

static void *work(void *unused) {
    struct shared *shared = &monitor.shared;
    struct worker worker = {.creator.entry = -1, .own_umask = unshare(CLONE_FS) == 0};
    if (worker.own_umask) {
        umask(shared->umask); /* the worker that started this one may have had a caller's just then */
    }
    thread_step_back(); /* one that wakes only to tidy up must not push its caller off the CPU */
    bool goes_on = true;
    for (struct request request; goes_on && shared->channel.receive(&shared->channel, &request);) {
        pool_begin_call(&shared->pool, request.tid);
        dispatch(&(struct call){
            .plan = monitor.plan,
            .shared = shared,
            .worker = &worker,
            .arena = &worker.arena,
            .request = &request,
            .auth = authorization_for(monitor.plan, &shared->ancestry, &worker.arena, request.tid)});
        arena_reset(&worker.arena);
        goes_on = pool_end_call(&shared->pool);
    }
    close_fd(&worker.creator.entry);
    arena_free(&worker.arena);
    return unused;
}

int monitor_init(const struct run_plan *plan) {
    struct shared *shared = &monitor.shared;
    monitor.plan = plan;
    shared->umask = umask(0);
    umask(shared->umask);
    locks_init(&shared->locks);
    pool_init(&shared->pool, work, NULL);
    /* The preload engine has no listener, so it sees neither the first exec nor a change of ids. */
    shared->ancestry.command_started = plan->variant & RUN_PRELOAD;
    shared->ids_differ = (plan->variant & RUN_PRELOAD) && (plan->variant & RUN_PRIVILEGED);
    shared->repeats = &monitor.repeats;
    shared->waits = &monitor.waits;
    shared->drafts = &monitor.drafts;
    shared->git_drafts = &monitor.git_drafts;
    shared->made = &monitor.made;
    shared->plain_reads = &monitor.plain_reads;
    shared->blocking_opens = &monitor.blocking_opens;
    shared->waivers = &monitor.waivers;
    return handles_init();
}

void monitor_serve(struct channel channel) {
    monitor.shared.channel = channel;
    work(NULL);
}

void monitor_await_handovers(void) {
    locks_await_handovers(&monitor.shared.locks);
}

void monitor_settle_drafts(int gone_fd) {
    if (!git_drafts_settle(monitor.plan, &monitor.shared, gone_fd >= 0)) {
        monitor.plan->notices->has_lost_work = true;
    }
    drafts_settle(monitor.plan, &monitor.shared, gone_fd);
}
