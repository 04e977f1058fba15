/* Serves one call, from its arguments to its reply. */
#pragma once

#include "supervisor/broker/workers.h"

void dispatch(struct worker *worker, const struct request *request);
