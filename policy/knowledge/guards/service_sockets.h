/* The Unix sockets of services that start programs outside the sandbox for whoever connects. */
#pragma once

#include "policy/knowledge/guards/guards.h"

void service_sockets_guard(struct guards *guards);
