#include "supervisor/search/freshness.h"

#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "policy/base/path.h"
#include "supervisor/kernel/thread.h"

/* Starting a thread costs about as much as a hundred stats. */
enum { BATCH = 32, LISTINGS_PER_THREAD = 250, MOST_HELPERS = 3, STACK_SIZE = 256 << 10 };

struct check {
    int root;
    const char *real;
    struct folder_listing **listings;
    size_t count;
    atomic_size_t next;
    atomic_size_t dropped;
};

static bool is_current(const struct check *check, const struct folder_listing *listing) {
    const char *below = listing ? path_below(listing->text, check->real) : NULL;
    struct stat info;
    return below && fstatat(check->root, below[0] ? below : ".", &info, AT_SYMLINK_NOFOLLOW) == 0 &&
           listing_is_current(listing, &info);
}

static void *check_batches(void *argument) {
    struct check *check = argument;
    for (size_t start; (start = atomic_fetch_add(&check->next, BATCH)) < check->count;) {
        for (size_t i = start; i < start + BATCH && i < check->count; i++) {
            if (!is_current(check, check->listings[i])) {
                check->listings[i] = NULL;
                check->dropped++;
            }
        }
    }
    return NULL;
}

static size_t helpers_for(size_t count) {
    size_t threads = count / LISTINGS_PER_THREAD;
    cpu_set_t processors;
    if (threads < 2 || sched_getaffinity(0, sizeof processors, &processors) < 0) {
        return 0;
    }
    threads = threads < (size_t)CPU_COUNT(&processors) ? threads : (size_t)CPU_COUNT(&processors);
    return threads > MOST_HELPERS ? MOST_HELPERS : threads - 1;
}

size_t freshness_drop_stale(int root, const char *real, struct folder_listing **listings, size_t count) {
    struct check check = {.root = root, .real = real, .listings = listings, .count = count};
    pthread_t helpers[MOST_HELPERS];
    size_t started = 0;
    for (size_t wanted = helpers_for(count);
         started < wanted && thread_start(check_batches, &check, STACK_SIZE, &helpers[started]) == 0;) {
        started++;
    }
    check_batches(&check);
    while (started > 0) {
        pthread_join(helpers[--started], NULL);
    }
    return check.dropped;
}
