/*
 * A session: the approvals and the prompt queue that many runs share, behind a Unix socket. The commands
 * `session`, `watch` and `serve` each open one, and differ in how they reach the user.
 */
#pragma once

#include "policy/base/error.h"
#include "supervisor/prompt/channel.h"
#include "supervisor/session/thread_group.h"

struct session {
    /* The caller sets these two before session_open. */
    const struct places *places;
    struct responder human; /* shows prompts, unless there is an asker */

    const char *socket;
    const char *parent; /* the socket of the session that this one was started in, or NULL */
    int listener;
    int closing_fd;
    struct prompt_queue queue;
    struct thread_group threads;
};

/* Starts answering runs on a socket in the runtime folder. A NULL `name` picks a new one. */
int session_open(struct session *session, struct arena *arena, const char *name, struct error *error);
/* Its two halves, for a caller that forks in between. Only the second starts a thread. */
int session_listen(struct session *session, struct arena *arena, const char *name, struct error *error);
int session_serve(struct session *session, struct error *error);
/* REPLY_NOBODY if there is no parent session, or it has nobody to ask. */
struct reply session_ask_parent(const struct session *session, struct prompt *prompt,
                                const struct deadline *deadline);
/* Refuses whatever is still waiting, and removes the socket. */
void session_close(struct session *session);
