#include "supervisor/prompt/desk.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>

#include "policy/base/file.h"

struct ticket {
    struct ticket *next;
    struct visit *visit;
    int wake_fd;
    bool asking; /* its thread is with the responder, which may be changing the prompt */
    bool answered;
    struct prompt seen; /* the prompt as it was when its turn came; others compare with this */
};

static bool recall(const struct desk *desk, struct visit *visit) {
    return !visit->passing && memory_recall(&desk->memory, visit->prompt, &visit->reply, &visit->refused);
}

bool desk_recall(struct desk *desk, struct visit *visit) {
    pthread_mutex_lock(&desk->lock);
    bool known = recall(desk, visit);
    pthread_mutex_unlock(&desk->lock);
    return known;
}

static bool has_turn(const struct desk *desk, const struct ticket *ticket) {
    for (const struct ticket *ahead = desk->queue; ahead != ticket; ahead = ahead->next) {
        if (!desk->parallel ||
            prompt_equal(ahead->asking ? &ahead->seen : ahead->visit->prompt, ticket->visit->prompt)) {
            return false;
        }
    }
    return true;
}

/* Holds the lock except while it sleeps. False if the visit got its reply some other way. */
static bool await_turn(struct desk *desk, struct ticket *ticket) {
    struct visit *visit = ticket->visit;
    while (!ticket->answered && !recall(desk, visit)) {
        if (has_turn(desk, ticket)) {
            return true;
        }
        if (ticket->wake_fd < 0 && (ticket->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0) {
            visit->reply = reply_from_error(-errno, "the queue of prompts");
            return false;
        }
        pthread_mutex_unlock(&desk->lock);
        int result = patience_wait(&visit->patience, ticket->wake_fd, POLLIN);
        eventfd_read(ticket->wake_fd, &(eventfd_t){0});
        pthread_mutex_lock(&desk->lock);
        if (result < 0) {
            visit->reply = reply_from_error(result, "the queue of prompts");
            return false;
        }
    }
    return false;
}

static void share_reply(struct desk *desk, const struct visit *visit) {
    if (visit->reply.kind == REPLY_CANCELLED || visit->reply.kind == REPLY_EXPIRED) {
        return;
    }
    for (struct ticket *other = desk->queue; other; other = other->next) {
        if (!other->asking && !other->answered && prompt_equal(other->visit->prompt, visit->prompt)) {
            other->visit->reply = visit->reply;
            other->answered = true;
        }
    }
}

static void take_turn(struct desk *desk, struct ticket *ticket, const struct responder *responder) {
    struct visit *visit = ticket->visit;
    struct arena arena = {0};
    ticket->seen = *visit->prompt;
    ticket->seen.asks = arena_alloc(&arena, visit->prompt->count * sizeof(struct ask));
    for (size_t i = 0; i < visit->prompt->count; i++) {
        ticket->seen.asks[i] = visit->prompt->asks[i];
    }
    ticket->asking = visit->asked = true;
    pthread_mutex_unlock(&desk->lock);
    visit->reply = responder->ask(responder->context, visit->prompt, &visit->patience);
    pthread_mutex_lock(&desk->lock);
    share_reply(desk, visit);
    if (!visit->passing) {
        memory_keep(&desk->memory, visit->prompt, &visit->reply);
    }
    arena_free(&arena);
}

static struct ticket **link_to(struct desk *desk, const struct ticket *ticket) {
    struct ticket **link = &desk->queue;
    while (*link && *link != ticket) {
        link = &(*link)->next;
    }
    return link;
}

void desk_ask(struct desk *desk, struct visit *visit, const struct responder *responder) {
    struct ticket ticket = {.visit = visit, .wake_fd = -1};
    pthread_mutex_lock(&desk->lock);
    *link_to(desk, NULL) = &ticket;
    if (await_turn(desk, &ticket)) {
        take_turn(desk, &ticket, responder);
    }
    *link_to(desk, &ticket) = ticket.next;
    for (const struct ticket *other = desk->queue; other; other = other->next) {
        if (other->wake_fd >= 0) {
            eventfd_write(other->wake_fd, 1);
        }
    }
    pthread_mutex_unlock(&desk->lock);
    close_fd(&ticket.wake_fd);
    if (!reply_allows(visit->reply.kind) && visit->prompt->asks[visit->refused].settled) {
        const struct ask *open = prompt_first_open(visit->prompt);
        visit->refused = open ? (size_t)(open - visit->prompt->asks) : 0;
    }
}

void desk_forget(struct desk *desk) {
    pthread_mutex_lock(&desk->lock);
    memory_free(&desk->memory);
    pthread_mutex_unlock(&desk->lock);
}
