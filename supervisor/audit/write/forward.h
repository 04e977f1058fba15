/* The copy of the log that goes to syslog or journald. */
#pragma once

#include <stdbool.h>

struct forward {
    const char *socket_path;
    int fd; /* -1 until the first record */
    bool failed;
};

/* Sends one record. The first failure is reported; none stops the run, since the file has the record. */
void forward_send(struct forward *forward, const char *json, bool refusal);
