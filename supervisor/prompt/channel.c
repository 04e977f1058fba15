#include "supervisor/prompt/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "supervisor/kernel/process.h"

enum { PROTOCOL_VERSION = 1, TRANSFER_MS = 30000 };

/* Binds or connects through a descriptor of the folder, so that the folder's name may have any length. */
static int open_socket(const char *path, bool as_server) {
    struct arena arena = {0};
    AUTO_FD int folder = open(path_parent(&arena, path), O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_FD int fd = folder < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    int failure = -errno;
    arena_free(&arena);
    if (fd < 0) {
        return failure;
    }
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", folder,
                 path_basename(path)) >= (int)sizeof address.sun_path) {
        return -ENAMETOOLONG;
    }
    const struct sockaddr *name = (const struct sockaddr *)&address;
    bool done = as_server ? bind(fd, name, sizeof address) == 0 && listen(fd, SOMAXCONN) == 0
                          : connect(fd, name, sizeof address) == 0;
    return done ? take_fd(&fd) : -errno;
}

/*
 * Returns the connection, or closes it if the peer is a wrapped command. Those have more seccomp filters
 * than we have, and can neither remove nor hide one.
 */
static int verify_peer(int connection) {
    AUTO_FD int fd = connection;
    struct ucred peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0 ||
        peer.uid != geteuid()) {
        return -EPERM;
    }
    long filters = process_count_filters(peer.pid);
    return filters < 0 || filters > process_count_filters(getpid()) ? -EPERM : take_fd(&fd);
}

int channel_listen(const char *path) {
    return open_socket(path, true);
}

int channel_connect(const char *path) {
    int fd = path[0] == '/' ? open_socket(path, false) : -ENOENT;
    return fd < 0 ? fd : verify_peer(fd);
}

int channel_accept(int listener) {
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    return fd < 0 ? -errno : verify_peer(fd);
}

/* Consumes `message`. */
static int send_message(int fd, cJSON *message, const struct deadline *deadline) {
    cJSON_AddNumberToObject(message, "version", PROTOCOL_VERSION);
    char *line = cJSON_PrintUnformatted(message);
    cJSON_Delete(message);
    if (!line) {
        return -ENOMEM;
    }
    size_t length = strlen(line);
    line[length++] = '\n';
    int result = 0;
    for (size_t done = 0; result == 0 && done < length;) {
        ssize_t size = send(fd, line + done, length - done, MSG_NOSIGNAL);
        if (size >= 0) {
            done += (size_t)size;
        } else {
            result = errno == EAGAIN ? deadline_wait(deadline, fd, POLLOUT) : -errno;
        }
    }
    cJSON_free(line);
    return result;
}

static int receive_message(int fd, const struct deadline *deadline, cJSON **ret_message) {
    struct text line = {0};
    int result = deadline_read_line(deadline, fd, &line);
    *ret_message = result < 0 ? NULL : cJSON_Parse(text_string(&line));
    text_free(&line);
    return result == 0 && json_count(*ret_message, "version") != PROTOCOL_VERSION ? -EPROTO : result;
}

/* `covered` has one flag for each ask that was sent. */
static void apply_covered(struct prompt *prompt, const cJSON *covered) {
    const cJSON *flag = covered ? covered->child : NULL;
    for (size_t i = 0; i < prompt->count && flag; i++) {
        if (!prompt->asks[i].covered) {
            prompt->asks[i].covered = cJSON_IsTrue(flag);
            flag = flag->next;
        }
    }
}

static void set_bytes(cJSON *object, const char *key, const char *bytes) {
    if (bytes) {
        cJSON_ReplaceItemInObjectCaseSensitive(object, key, cJSON_CreateString(bytes));
    }
}

/*
 * prompt_to_json writes a byte that is not UTF-8 as \xHH, which another name can spell out. The session
 * compares these members to share answers, so it gets them as the bytes that they are.
 */
static cJSON *exact_json(const struct prompt *prompt) {
    cJSON *json = prompt_to_json(prompt);
    set_bytes(json, "project", prompt->project);
    set_bytes(json, "cwd", prompt->cwd);
    set_bytes(json, "command", prompt->command);
    size_t index = 0;
    for (cJSON *item = cJSON_GetObjectItemCaseSensitive(json, "asks")->child; item; item = item->next) {
        const struct ask *ask = prompt_next_open(prompt, &index);
        set_bytes(item, "value", ask->decision.value);
        set_bytes(item, "suggest", ask->unit.grant.pattern);
    }
    return json;
}

struct reply channel_ask(const char *path, struct prompt *prompt, bool skip_cache,
                         const struct deadline *deadline) {
    AUTO_FD int fd = channel_connect(path);
    if (fd == -ENOENT || fd == -ECONNREFUSED) {
        return (struct reply){.kind = REPLY_NOBODY};
    }
    if (fd < 0) {
        return reply_failure("cannot reach the session at %s: %s", path, strerror(-fd));
    }
    cJSON *request = exact_json(prompt);
    cJSON_AddBoolToObject(request, "passing", skip_cache);
    if (deadline->at_ms) {
        cJSON_AddNumberToObject(request, "timeoutMs", (double)(deadline->at_ms - now_ms()));
    }
    cJSON *response = NULL;
    int result = send_message(fd, request, deadline);
    if (result == 0) {
        result = receive_message(fd, deadline, &response);
    }
    struct reply reply = reply_from_error(result, "the session");
    if (result == 0) {
        reply = reply_from_word(json_text(response, "answer"), json_text(response, "reason"));
    }
    /*
     * If the session had approved them all before, leave them uncovered: the caller caches only uncovered
     * asks.
     */
    if (result == 0 && reply.kind != REPLY_REMEMBERED) {
        apply_covered(prompt, cJSON_GetObjectItemCaseSensitive(response, "settled"));
    }
    cJSON_Delete(response);
    return reply;
}

struct reply channel_ask_watch(const struct places *places, struct prompt *prompt, bool skip_cache,
                               const struct deadline *deadline) {
    struct arena arena = {0};
    struct reply reply =
        channel_ask(path_join(&arena, places->runtime_dir, WATCH_SOCKET), prompt, skip_cache, deadline);
    arena_free(&arena);
    return reply;
}

void channel_answer(int fd, int shutdown_fd, struct prompt_queue *queue, const struct responder *responder) {
    struct arena arena = {0};
    struct prompt prompt = {0};
    cJSON *request = NULL;
    const struct deadline until_shutdown = {.gone_fd = -1, .shutdown_fd = shutdown_fd};
    struct deadline transfer = deadline_within(&until_shutdown, TRANSFER_MS);
    /* The run sends nothing more, so a readable socket means that it has gone. */
    struct pending_prompt pending = {.prompt = &prompt,
                                     .deadline = {.gone_fd = fd, .shutdown_fd = shutdown_fd}};
    int result = receive_message(fd, &transfer, &request);
    if (result == -EMSGSIZE) {
        pending.reply = reply_from_error(result, "the run");
    } else if (result < 0 || prompt_from_json(&arena, request, &prompt) < 0) {
        pending.reply = reply_failure("the session did not understand the request; restart it");
    } else {
        long timeout = json_count(request, "timeoutMs");
        pending.deadline.at_ms = timeout ? now_ms() + timeout : 0;
        pending.skip_cache = json_flag(request, "passing");
        prompt_queue_ask(queue, &pending, responder);
    }
    cJSON *response = cJSON_CreateObject();
    json_add_text(response, "answer", reply_word(pending.reply.kind));
    json_add_text(response, "reason", pending.reply.reason);
    cJSON *covered = cJSON_AddArrayToObject(response, "settled");
    for (size_t i = 0; i < prompt.count; i++) {
        cJSON_AddItemToArray(covered, cJSON_CreateBool(prompt.asks[i].covered));
    }
    transfer = deadline_within(&until_shutdown, TRANSFER_MS);
    send_message(fd, response, &transfer);
    cJSON_Delete(request);
    arena_free(&arena);
}
