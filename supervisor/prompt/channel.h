/* The socket between a run and a session. A connection carries one prompt and one reply. */
#pragma once

#include "policy/base/places.h"
#include "supervisor/prompt/queue.h"

/* Names a session's socket. Even when empty, it says that an agent started the run. */
#define SESSION_VARIABLE "PERMWRAP_SESSION"
/* The asker that the session starts. Its runs never start it, but protect the file from changes. */
#define SESSION_ASKER_VARIABLE "PERMWRAP_ASKER"
/* In the runtime folder. */
#define WATCH_SOCKET "watch.sock"

/* Each returns a descriptor or -errno. A path may be longer than a socket address. */
int channel_listen(const char *path);
/* -EPERM if the peer is another user or is more confined than we are. */
int channel_connect(const char *path);
int channel_accept(int listener);

/*
 * Asks the session at `path`, and sets `covered` on the asks that it has approved before. REPLY_NOBODY if
 * nothing listens there. `skip_cache` is as in struct pending_prompt.
 */
struct reply channel_ask(const char *path, struct prompt *prompt, bool skip_cache,
                         const struct deadline *deadline);
/* channel_ask, to a running `permwrap watch`. */
struct reply channel_ask_watch(const struct places *places, struct prompt *prompt, bool skip_cache,
                               const struct deadline *deadline);
/* The session's side: reads a prompt from `fd`, gets it answered through the queue and sends the reply. */
void channel_answer(int fd, int shutdown_fd, struct prompt_queue *queue, const struct responder *responder);
