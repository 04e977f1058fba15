#include "supervisor/session/session.h"

#include <errno.h>
#include <glob.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "supervisor/prompt/asker.h"

enum { RETRY_MS = 100, STALE_SECONDS = 60 };

struct connection {
    struct session *session;
    int fd;
};

static struct reply respond(void *context, struct prompt *prompt, const struct deadline *deadline) {
    const struct session *session = context;
    /* The run may have gone while it waited in the queue. */
    int result = deadline_sleep(deadline, 1);
    if (result < 0) {
        return reply_from_error(result, "the queue of prompts");
    }
    const char *asker = session->places->asker;
    return asker ? asker_ask(asker, prompt, deadline)
                 : session->human.ask(session->human.context, prompt, deadline);
}

static void drop_connection(struct connection *connection) {
    close(connection->fd);
    free(connection);
}

static void serve_connection(void *argument) {
    struct connection *connection = argument;
    struct session *session = connection->session;
    channel_answer(connection->fd, session->closing_fd, &session->queue,
                   &(struct responder){respond, session});
    drop_connection(connection);
}

static void accept_connections(void *argument) {
    struct session *session = argument;
    const struct deadline until_closed = {.gone_fd = -1, .shutdown_fd = session->closing_fd};
    while (deadline_wait(&until_closed, session->listener, POLLIN) == 0) {
        int fd = channel_accept(session->listener);
        if (fd >= 0) {
            struct connection *connection = must_realloc(NULL, sizeof *connection);
            *connection = (struct connection){session, fd};
            if (!thread_group_start(&session->threads, serve_connection, connection)) {
                drop_connection(connection);
            }
        } else if (fd != -EPERM) {
            deadline_sleep(&until_closed, RETRY_MS);
        }
    }
}

/* A session that was killed leaves its socket behind. */
static void remove_stale_sockets(struct arena *arena, const char *runtime_dir) {
    glob_t found = {0};
    glob(path_join(arena, runtime_dir, "session-*.sock"), GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat info;
        if (lstat(found.gl_pathv[i], &info) == 0 && time(NULL) - info.st_mtime > STALE_SECONDS) {
            AUTO_FD int fd = channel_connect(found.gl_pathv[i]);
            if (fd == -ECONNREFUSED) {
                unlink(found.gl_pathv[i]);
            }
        }
    }
    globfree(&found);
}

int session_listen(struct session *session, struct arena *arena, const char *name, struct error *error) {
    const char *folder = session->places->runtime_dir;
    const char *parent = getenv(SESSION_VARIABLE);
    session->parent = parent && parent[0] ? arena_strdup(arena, parent) : NULL;
    session->socket = path_join(arena, folder,
                                name ? name : arena_printf(arena, "session-%d-%lx.sock", getpid(), now_ms()));
    session->closing_fd = -1;
    int result = file_make_dirs(folder);
    if (result == 0) {
        remove_stale_sockets(arena, folder);
        unlink(session->socket);
        result = session->listener = channel_listen(session->socket);
    }
    if (result < 0) {
        errno = -result;
        return error_set(error, -EIO, "cannot open a session at %s: %m", session->socket);
    }
    return 0;
}

int session_serve(struct session *session, struct error *error) {
    session->closing_fd = eventfd(0, EFD_CLOEXEC);
    if (session->closing_fd < 0 || !thread_group_start(&session->threads, accept_connections, session)) {
        return error_set(error, -EAGAIN, "cannot start a session: out of threads or descriptors");
    }
    return 0;
}

int session_open(struct session *session, struct arena *arena, const char *name, struct error *error) {
    int result = session_listen(session, arena, name, error);
    if (result == 0 && (result = session_serve(session, error)) < 0) {
        session_close(session);
    }
    return result;
}

struct reply session_ask_parent(const struct session *session, struct prompt *prompt,
                                const struct deadline *deadline) {
    return session->parent ? channel_ask(session->parent, prompt, false, deadline)
                           : (struct reply){.kind = REPLY_NOBODY};
}

void session_close(struct session *session) {
    unlink(session->socket);
    eventfd_write(session->closing_fd, 1);
    thread_group_join(&session->threads);
    close_fd(&session->listener);
    close_fd(&session->closing_fd);
    prompt_queue_forget(&session->queue);
}
