/* One search that runs without traps, from the exec that asks for it to the end of its stand-in. */
#pragma once

#include "supervisor/handover/request.h"
#include "supervisor/monitor/authorize/authorize.h"
#include "supervisor/search/child.h"
#include "supervisor/search/claims.h"
#include "supervisor/search/tree.h"

/* A file that the searcher is refused, and what to report if it meets it. */
struct protected_file {
    const char *real;
    struct notice notice;
};

struct search {
    struct arena arena; /* has all that follows, and the search itself */
    const struct run_plan *plan;
    struct search_request request;
    struct handed_program program; /* as the caller asked for it */
    struct search_child child;
    struct claims claims; /* from before the survey until the searcher has ended */
    struct search_tree *trees;
    size_t tree_count;
    bool names_files; /* some operand is no folder */
    struct protected_file *protected_files;
    size_t protected_count;
    int output;       /* holds it back. It is empty if the caller's goes to /dev/null. */
    int errors;       /* the same descriptor, if the caller's two are one file */
    int *descriptors; /* to close at the end */
    size_t descriptor_count;

    int caller; /* a pidfd */
    int sockets[2];
    enum { SEARCH_REDIRECTED, SEARCH_STOOD_IN, SEARCH_OVER } stage;
    struct search *next;
};

/* Has a descriptor closed with the search, and returns it. A negative one is only returned. */
static inline int search_own(struct search *search, int fd) {
    if (fd >= 0) {
        ARENA_PUSH(&search->arena, search->descriptors, search->descriptor_count, fd);
    }
    return fd;
}
