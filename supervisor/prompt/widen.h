/* Decides how much each ask of a prompt is for, so that one piece of work is one prompt and not one for each
 * file. */
#pragma once

#include "supervisor/prompt/queue.h"

/*
 * Sets each ask's `unit`, `whole` and `tree`, and marks repeated asks as covered. `program` is the real path
 * of the program that asks, or NULL. `queue` tells what the run has been asked before.
 */
void prompt_widen(const struct judge *judge, struct prompt_queue *queue, struct prompt *prompt,
                  const char *program);
