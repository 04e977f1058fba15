/*
 * Whether a process would accept the run's authority. One that would not, because it has authorities built in
 * or has chosen its own, must reach the real server. A wrong guess can fail a connection, but gives nothing
 * away.
 */
#pragma once

#include "supervisor/secrets/authority.h"

enum client_fact {
    CLIENT_GOT_AUTHORITY,
    CLIENT_READ_OWN_AUTHORITY, /* a certificate that is in none of the known stores */
    CLIENT_READ_KEY,           /* such a certificate is then likely to be its own identity */
    CLIENT_REJECTS,            /* it has ended a handshake with an alert, or is sure to fail one */
};

/* `program` is the real path of what the process runs. */
void client_note(struct authority *authority, pid_t pid, const char *program, enum client_fact fact);
struct swap_answer client_judge(struct authority *authority, struct arena *arena, pid_t pid,
                                const char *program);
