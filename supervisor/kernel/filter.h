/* The seccomp filters of a run, and of the processes that parse its traffic and its output. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>

#include "supervisor/kernel/syscalls.h"

/* Generated at build time: a filter for each set of RUN_ facts, and each row's number on this machine. */
struct compiled_filter {
    const struct sock_filter *code;
    unsigned short length;
};
extern const struct compiled_filter COMPILED_FILTERS[];
enum parser_kind { PARSER_HELPER, PARSER_RELAY, PARSERS };
extern const struct compiled_filter PARSER_FILTERS[PARSERS];
extern const struct compiled_filter SEARCHER_FILTER;
extern const short SYSCALL_ROW_NUMBERS[];

/*
 * Confines the calling thread. Returns the listener, 0 under RUN_PRELOAD, or -errno. `ret_killable` tells
 * whether only a fatal signal can end a call that the supervisor has received.
 */
int filter_install(unsigned variant, bool *ret_killable);
/* Leaves the calling process only the calls that its kind needs. Returns 0 or -errno. */
int filter_install_for(enum parser_kind parser);
/* Leaves it only what a search needs. */
int filter_install_for_searcher(void);
/* The row for a trapped call, or NULL. */
const struct syscall_row *filter_row(int number, const uint64_t args[6]);
/* Whether this process is already part of a run. */
bool filter_present(void);
