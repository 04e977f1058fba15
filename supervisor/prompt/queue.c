#include "supervisor/prompt/queue.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>

#include "policy/base/file.h"

struct waiter {
    struct waiter *next;
    struct pending_prompt *pending;
    int wake_fd;
    bool asking; /* its thread is with the responder, which may be changing the prompt */
    bool answered;
};

static bool recall(const struct prompt_queue *queue, struct pending_prompt *pending) {
    return !pending->skip_cache &&
           answer_cache_find(&queue->cache, pending->prompt, &pending->reply, &pending->refused);
}

bool prompt_queue_recall(struct prompt_queue *queue, struct pending_prompt *pending) {
    pthread_mutex_lock(&queue->lock);
    bool known = recall(queue, pending);
    pthread_mutex_unlock(&queue->lock);
    return known;
}

/*
 * Called with the lock held, which it releases while it sleeps. Returns false if the prompt needs no turn:
 * it was answered meanwhile, expired or was cancelled.
 */
static bool await_turn(struct prompt_queue *queue, struct waiter *waiter) {
    struct pending_prompt *pending = waiter->pending;
    while (!waiter->answered && !recall(queue, pending)) {
        if (queue->waiters == waiter) {
            return true;
        }
        if (waiter->wake_fd < 0 && (waiter->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0) {
            pending->reply = reply_from_error(-errno, "the queue of prompts");
            return false;
        }
        pthread_mutex_unlock(&queue->lock);
        int result = deadline_wait(&pending->deadline, waiter->wake_fd, POLLIN);
        eventfd_read(waiter->wake_fd, &(eventfd_t){0});
        pthread_mutex_lock(&queue->lock);
        if (result < 0) {
            pending->reply = reply_from_error(result, "the queue of prompts");
            return false;
        }
    }
    return false;
}

static void share_reply(struct prompt_queue *queue, const struct pending_prompt *pending) {
    if (pending->reply.kind == REPLY_CANCELLED || pending->reply.kind == REPLY_EXPIRED) {
        return;
    }
    for (struct waiter *other = queue->waiters; other; other = other->next) {
        if (!other->asking && !other->answered && prompt_equal(other->pending->prompt, pending->prompt)) {
            other->pending->reply = pending->reply;
            other->answered = true;
        }
    }
}

static void take_turn(struct prompt_queue *queue, struct waiter *waiter, const struct responder *responder) {
    struct pending_prompt *pending = waiter->pending;
    waiter->asking = pending->asked = true;
    pthread_mutex_unlock(&queue->lock);
    pending->reply = responder->ask(responder->context, pending->prompt, &pending->deadline);
    pthread_mutex_lock(&queue->lock);
    share_reply(queue, pending);
    if (!pending->skip_cache) {
        answer_cache_add(&queue->cache, pending->prompt, &pending->reply);
    }
}

static struct waiter **link_to(struct prompt_queue *queue, const struct waiter *waiter) {
    struct waiter **link = &queue->waiters;
    while (*link && *link != waiter) {
        link = &(*link)->next;
    }
    return link;
}

void prompt_queue_ask(struct prompt_queue *queue, struct pending_prompt *pending,
                      const struct responder *responder) {
    struct waiter waiter = {.pending = pending, .wake_fd = -1};
    pthread_mutex_lock(&queue->lock);
    *link_to(queue, NULL) = &waiter;
    if (await_turn(queue, &waiter)) {
        take_turn(queue, &waiter, responder);
    }
    *link_to(queue, &waiter) = waiter.next;
    for (const struct waiter *other = queue->waiters; other; other = other->next) {
        if (other->wake_fd >= 0) {
            eventfd_write(other->wake_fd, 1);
        }
    }
    pthread_mutex_unlock(&queue->lock);
    close_fd(&waiter.wake_fd);
    if (!reply_allows(pending->reply.kind) && pending->prompt->asks[pending->refused].covered) {
        const struct ask *open = prompt_first_open(pending->prompt);
        pending->refused = open ? (size_t)(open - pending->prompt->asks) : 0;
    }
}

bool prompt_queue_knows_unit(struct prompt_queue *queue, const struct unit *unit) {
    pthread_mutex_lock(&queue->lock);
    bool knows = answer_cache_knows_unit(&queue->cache, unit);
    pthread_mutex_unlock(&queue->lock);
    return knows;
}

void prompt_queue_forget(struct prompt_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    answer_cache_free(&queue->cache);
    pthread_mutex_unlock(&queue->lock);
}
