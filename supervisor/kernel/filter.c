#include "supervisor/kernel/filter.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "policy/base/arena.h"

enum { WAIT_KILLABLE_RECV = 1 << 5 }; /* Linux 5.19 */

static int install(const struct compiled_filter *filter, unsigned long flags) {
    /* Laid out as struct sock_fprog, whose pointer is not const. */
    const struct {
        unsigned short length;
        const struct sock_filter *code;
    } program = {filter->length, filter->code};
    /* SPEC_ALLOW: before Linux 5.16 a filter would otherwise slow the command with extra mitigations. */
    long result =
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program);
    return result < 0 ? -errno : (int)result;
}

int filter_install(unsigned variant, bool *ret_killable) {
    const struct compiled_filter *filter = &COMPILED_FILTERS[variant];
    if (variant & RUN_PRELOAD) {
        *ret_killable = true;
        return install(filter, 0);
    }
    int listener = install(filter, SECCOMP_FILTER_FLAG_NEW_LISTENER | WAIT_KILLABLE_RECV);
    *ret_killable = listener != -EINVAL;
    return *ret_killable ? listener : install(filter, SECCOMP_FILTER_FLAG_NEW_LISTENER);
}

int filter_install_for(enum parser_kind parser) {
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ? -errno : install(&PARSER_FILTERS[parser], 0);
}

int filter_install_for_searcher(void) {
    return install(&SEARCHER_FILTER, 0);
}

static bool passes_tests(const struct syscall_row *row, const uint64_t args[6]) {
    for (size_t i = 0; i < COUNT(row->tests) && row->tests[i].position; i++) {
        const struct argument_test *test = &row->tests[i];
        uint64_t argument = args[test->position - 1];
        if (test->mask ? (argument & test->mask) != test->value : argument == test->value) {
            return false;
        }
    }
    return true;
}

const struct syscall_row *filter_row(int number, const uint64_t args[6]) {
    for (size_t i = 0; number >= 0 && i < SYSCALL_ROW_COUNT; i++) {
        const struct syscall_row *row = &SYSCALL_ROWS[i];
        if (SYSCALL_ROW_NUMBERS[i] == number && row->operation != OP_FAIL && passes_tests(row, args)) {
            return row;
        }
    }
    return NULL;
}

bool filter_present(void) {
    return prctl(PROBE_OPTION, 0, 0, 0, 0) < 0 && errno == PROBE_ERROR;
}
