/*
 * Records when a killed run ended. The files that it was still working on have no recorded result, and only
 * that time tells its writes from the user's later ones. A killed process records nothing, so a second one,
 * outside its process group, waits for its end and writes the time into the header.
 */
#pragma once

#include <stdbool.h>

/*
 * The process shares the caller's memory and descriptors, so call this from a thread that never ends. With
 * `as_sibling`, the caller's parent has to collect it. Returns a pidfd, or -1.
 */
int end_time_watch(int journal_fd, bool as_sibling);
void end_time_stop(int *pidfd);
