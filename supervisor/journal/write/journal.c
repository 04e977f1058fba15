#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <time.h>

#include "policy/base/file.h"
#include "supervisor/journal/store/retention.h"
#include "supervisor/journal/write/end_time.h"
#include "supervisor/journal/write/state.h"
#include "supervisor/kernel/thread.h"

/* How long a file is left alone before its result is recorded. It is also how often that is looked into. */
static const int64_t QUIET_NS = 100L * 1000 * 1000;
enum { THREAD_STACK_SIZE = 256 << 10 };

struct journal *journal_new(struct arena *arena, const struct places *places,
                            const struct undo_settings *settings, journal_labeller *label, void *context) {
    struct journal *journal = arena_alloc(arena, sizeof *journal);
    *journal = (struct journal){.places = places,
                                .settings = settings,
                                .label = label,
                                .context = context,
                                .examining = PTHREAD_MUTEX_INITIALIZER,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .has_pending = PTHREAD_COND_INITIALIZER,
                                .end_watch = -1};
    pending_init(&journal->pending);
    return journal;
}

/* If the run and the process that awaits its end are killed together, this is all that is known of the time.
 */
static void extend_life(struct journal *journal) {
    journal->log.progress.until = journal_now() + 2 * QUIET_NS;
    run_log_save_progress(&journal->log);
}

/* With the lock held. Unless the run has ended, it is let go for most of the time, so that calls can go on.
 */
static void settle(struct journal *journal, int64_t due, bool has_ended) {
    struct pending_batch batch;
    do {
        if (!has_ended) {
            pthread_mutex_unlock(&journal->lock);
            sched_yield();
            pthread_mutex_lock(&journal->examining);
            pthread_mutex_lock(&journal->lock);
        }
        pending_choose(&journal->pending, due, &batch);
        if (has_ended) {
            pending_examine(&batch, true);
        } else {
            pthread_mutex_unlock(&journal->lock);
            pending_examine(&batch, false);
            pthread_mutex_unlock(&journal->examining);
            pthread_mutex_lock(&journal->lock);
        }
        /* The journal may have been closed meanwhile. That leaves no file pending, and nothing to write. */
        pending_settle(&journal->pending, &journal->log, &batch);
        if (!journal->is_closed) {
            run_log_flush(&journal->log);
        }
    } while (batch.count == PENDING_BATCH);
}

static void *record_results(void *argument) {
    struct journal *journal = argument;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    pthread_mutex_lock(&journal->lock);
    if (!journal->is_closed) {
        journal->end_watch = end_time_watch(journal->log.fd, journal->kind == RUN_COMMAND);
    }
    for (;;) {
        while (journal->is_closed || journal->is_idle) {
            pthread_cond_wait(&journal->has_pending, &journal->lock);
        }
        pthread_mutex_unlock(&journal->lock);
        nanosleep(&(struct timespec){.tv_nsec = QUIET_NS}, NULL);
        pthread_mutex_lock(&journal->lock);
        settle(journal, journal_now() - QUIET_NS, false);
        if (!journal->is_closed) {
            extend_life(journal);
        }
        journal->is_idle = TAILQ_EMPTY(&journal->pending.by_age);
    }
    return NULL;
}

static int open_log(struct journal *journal) {
    struct arena arena = {0};
    const struct run_label label = journal->label(journal->context, &arena);
    int result = run_log_create(&journal->log, journal->places, &label);
    arena_free(&arena);
    if (result == 0) {
        journal->is_open = true;
        journal->is_idle = true;
        journal->kind = label.kind;
        journal->is_disk_full = store_is_short_of_room(journal->log.folder, 0);
        /* Without the thread, results are recorded at the end. */
        thread_start(record_results, journal, THREAD_STACK_SIZE, NULL);
    }
    return result;
}

int journal_prepare(struct journal *journal) {
    int result = journal->is_closed ? -ESRCH : journal->is_open ? 0 : open_log(journal);
    if (result == 0 && journal->is_lossy && !(journal->log.progress.flags & RUN_LOSSY)) {
        journal->log.progress.flags |= RUN_LOSSY;
        run_log_save_progress(&journal->log);
    }
    if (result == 0 && journal->is_idle) {
        journal->is_idle = false;
        extend_life(journal);
        pthread_cond_signal(&journal->has_pending);
    }
    return result;
}

void journal_open(struct journal *journal) {
    pthread_mutex_lock(&journal->lock);
    journal_prepare(journal);
    pthread_mutex_unlock(&journal->lock);
}

void journal_settle(struct journal *journal) {
    pthread_mutex_lock(&journal->lock);
    if (journal->is_open && !journal->is_closed) {
        settle(journal, journal_now(), false);
        extend_life(journal);
    }
    pthread_mutex_unlock(&journal->lock);
}

/* The command may have removed files just to make room. */
static void tell_of_held_space(const struct journal *journal) {
    const uint64_t mebibytes = journal->log.progress.kept_bytes >> 20;
    if (mebibytes > 0 && store_is_short_of_room(journal->log.folder, 0)) {
        report("the disk is nearly full, and the undo journal keeps %" PRIu64
               " MiB that this command removed; "
               "the user can free that by removing %s",
               mebibytes, journal->places->journal_dir);
    }
}

void journal_close(struct journal *journal, unsigned flags) {
    pthread_mutex_lock(&journal->lock);
    struct journal_progress *progress = &journal->log.progress;
    bool was_open = journal->is_open && !journal->is_closed;
    if (was_open) {
        settle(journal, INT64_MAX, true);
        end_time_stop(&journal->end_watch);
        progress->until = journal_now();
        progress->flags |= RUN_CLOSED | flags;
        run_log_save_progress(&journal->log);
        close_fd(&journal->log.fd);
    }
    journal->is_closed = true;
    pthread_mutex_unlock(&journal->lock);
    if (was_open && journal->kind == RUN_COMMAND) {
        tell_of_held_space(journal);
        retention_apply_if_due(journal->places->journal_dir, journal->settings,
                               progress->length + progress->kept_bytes);
    }
}
