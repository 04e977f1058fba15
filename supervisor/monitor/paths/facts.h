/* Finds out what a decision about a resolved file can depend on. It decides nothing. */
#pragma once

#include "policy/decide/files/file.h"
#include "supervisor/monitor/paths/resolve.h"

/* The facts that cost no syscall. The others are marked as unknown. */
struct file_facts facts_at_hand(struct call *call, const struct target *target, unsigned access);
/* Finds out the one that `answer` needs. FACT_CALLER goes into `judge`. */
void facts_find_out(struct call *call, const struct target *target, const struct file_answer *answer,
                    struct file_facts *facts, struct judge *judge);
