/*
 * What particular programs try by habit, and do without. Where the policy asks about it, they are refused
 * instead. Since nothing is allowed by this, a program's name is proof enough.
 */
#pragma once

#include <stdbool.h>

struct probe {
    const char *programs; /* patterns for the name of the caller's file, separated by spaces; NULL for any */
    unsigned access;
    const char *paths;  /* as in path_lists.h */
    const char *advice; /* if the program cannot do without: what to say. Else the refusal is quiet. */
};

/* Ends with NULL paths. */
extern const struct probe PROBES[];

/* `program` is a path, or NULL. */
bool probe_is_by(const struct probe *probe, const char *program);
/* The programs, as in a probe, that call a host by habit. NULL if there are none. */
const char *probe_programs_of_host(const char *host);
/* Chromium aims a socket at this address, and sends nothing, to learn whether IPv6 works. */
bool probe_is_route_check(const char *address, unsigned port);
