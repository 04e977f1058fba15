/* The names that a run was allowed to look up, and the addresses that they led to. */
#pragma once

#include <pthread.h>

#include "policy/base/table.h"

/* A zeroed one is empty. */
struct host_names {
    pthread_mutex_t lock;
    struct arena arena;
    struct table names;
    struct table addresses;
};

void host_names_add(struct host_names *known, const char *name);
bool host_names_has(struct host_names *known, const char *name);
void host_names_add_address(struct host_names *known, const char *address, const char *name);
/* The names of an address, latest first, or else those in /etc/hosts. Returns their number. */
size_t host_names_of(struct host_names *known, struct arena *arena, const char *address,
                     const char ***ret_names);
/* Whether /etc/hosts has the name, and for loopback only. */
bool host_names_is_loopback_alias(struct arena *arena, const char *name);
