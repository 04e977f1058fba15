#include <criterion/criterion.h>

#include "supervisor/seating/traffic.h"

static void note_calls(struct traffic *traffic, pid_t tid, int count) {
    while (count-- > 0) {
        traffic_note(traffic, tid);
    }
}

Test(traffic, programs_that_follow_one_another_are_one_caller) {
    struct traffic traffic = {0};
    for (pid_t child = 100; child < 1000; child++) {
        note_calls(&traffic, child, 40);
        note_calls(&traffic, 7, 1); /* their parent */
        cr_assert_eq(traffic_callers(&traffic), 1);
    }
}

Test(traffic, threads_that_interleave_are_counted_until_one_is_left) {
    unsigned state = 11;
    for (int threads = 2; threads <= TRAFFIC_MAX_CALLERS; threads++) {
        struct traffic traffic = {0};
        int sum = 0;
        for (int call = -200; call < 1000; call++) {
            state = state * 1103515245U + 12345U;
            traffic_note(&traffic, 1 + (pid_t)((state >> 16) % (unsigned)threads));
            sum += call >= 0 ? traffic_callers(&traffic) : 0;
        }
        cr_expect_leq(abs(sum - 1000 * threads), 1000, "%d threads pass for %d", threads, sum / 1000);
        note_calls(&traffic, 1, 1000);
        cr_expect_eq(traffic_callers(&traffic), 1);
    }
}
