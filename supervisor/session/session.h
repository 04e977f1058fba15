/* The session: approvals and a queue of prompts that many runs share. `session`, `watch` and `serve` front
 * it. */
#pragma once

#include "policy/base/error.h"
#include "supervisor/prompt/channel.h"
#include "supervisor/session/crew.h"

struct session {
    /* The front sets these. */
    const struct places *places;
    struct responder front; /* an asker takes its place */

    const char *socket;
    const char *parent; /* the socket of the session that this one was started in, or NULL */
    int listener;
    int closing_fd;
    struct desk desk;
    struct crew crew;
};

/* Starts answering runs on a socket in the runtime folder. A NULL `name` picks a new one. */
int session_open(struct session *session, struct arena *arena, const char *name, struct error *error);
/* REPLY_NOBODY if there is no parent session, or it has nobody to ask. */
struct reply session_ask_parent(const struct session *session, struct prompt *prompt,
                                const struct patience *patience);
/* Refuses whatever is still waiting, and removes the socket. */
void session_close(struct session *session);
