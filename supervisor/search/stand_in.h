/*
 * The process that asked for a search becomes a stand-in, while the searcher runs elsewhere. It prints the
 * output and ends with the status, or, if the result cannot be used, becomes the searcher after all.
 */
#pragma once

#include <stdbool.h>

/* It is permwrap with this argv[0], and the searcher's name as its argument. */
#define SEARCH_STAND_IN_NAME "permwrap-search"

/* What it gets over the socket for which it asks with SEARCH_OPTION. */
struct search_result {
    /* If so, the program follows. If not, files with the errors and the output come along, or one with both.
     */
    bool run_again;
    bool outlives_reader;
    int status;
};

int search_stand_in_main(int argc, char **argv);
