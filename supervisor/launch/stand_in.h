/* Stands in for a run that the session has started elsewhere: takes its signals, and ends as it does. */
#pragma once

/* Blocks the signals that stand_in_wait takes. Threads that start afterwards have them blocked too. */
void stand_in_hold_signals(void);
/*
 * Sends signals over `control`, and stops when the run does. Returns its wait status, or -1 if the other end
 * has gone.
 */
int stand_in_wait(int control);
/* The program that takes the place of what a confined agent starts; see handover/request.h. */
int stand_in_main(int argc, char **argv);
