#include <criterion/criterion.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "supervisor/prompt/queue.h"

struct human {
    enum reply_kind says;
    atomic_int asked;
    sem_t *wait_for;
};

static struct reply respond(void *context, struct prompt *prompt, const struct deadline *deadline) {
    (void)prompt, (void)deadline;
    struct human *human = context;
    human->asked++;
    if (human->wait_for) {
        sem_wait(human->wait_for);
    }
    return (struct reply){.kind = human->says};
}

static struct ask reading(const char *path) {
    return (struct ask){
        .decision = {.action = ACTION_ASK,
                     .access = ACCESS_READ,
                     .surface = "external_directory",
                     .value = path,
                     .pattern = "*",
                     .origin = ORIGIN_GLOBAL},
        .unit.grant = {"external_directory", ACCESS_READ, "/data/*", .exact = false},
    };
}

static struct pending_prompt ask_with(struct prompt_queue *queue, struct human *human, struct ask *asks,
                                      size_t count, const char *project) {
    struct prompt prompt = {.asks = asks, .count = count, .project = project, .command = "make"};
    struct pending_prompt pending = {.prompt = &prompt, .deadline = DEADLINE_NONE};
    prompt_queue_ask(queue, &pending, &(struct responder){respond, human});
    pending.prompt = NULL;
    return pending;
}

static enum reply_kind ask_one(struct prompt_queue *queue, struct human *human, struct ask ask) {
    return ask_with(queue, human, &ask, 1, "/p").reply.kind;
}

Test(queue, a_run_keeps_once_and_refusals_but_a_session_does_not) {
    for (int keeps = 0; keeps < 2; keeps++) {
        struct prompt_queue queue = {.cache.keeps_once = keeps};
        struct human human = {.says = REPLY_ALLOW};
        ask_one(&queue, &human, reading("/data/a"));
        human.says = REPLY_DENY;
        cr_assert_eq(ask_one(&queue, &human, reading("/data/a")), keeps ? REPLY_REMEMBERED : REPLY_DENY);
        ask_one(&queue, &human, reading("/data/b"));
        human.says = REPLY_ALLOW;
        cr_assert_eq(ask_one(&queue, &human, reading("/data/b")), keeps ? REPLY_DENY : REPLY_ALLOW);
        prompt_queue_forget(&queue);
    }
}

Test(queue, a_grant_is_for_one_access_one_project_and_no_guard) {
    struct prompt_queue queue = {0};
    struct human human = {.says = REPLY_SESSION};
    ask_one(&queue, &human, reading("/data/a"));
    human.says = REPLY_DENY;
    struct ask ask = reading("/data/deep/b");
    cr_assert_eq(ask_one(&queue, &human, ask), REPLY_REMEMBERED);
    cr_assert_eq(ask_with(&queue, &human, &ask, 1, "/other").reply.kind, REPLY_DENY);
    ask.decision.access = ACCESS_WRITE;
    cr_assert_eq(ask_one(&queue, &human, ask), REPLY_DENY);
    ask = reading("/data/key");
    ask.decision.origin = ORIGIN_GUARD;
    cr_assert_eq(ask_one(&queue, &human, ask), REPLY_DENY);

    struct ask both[] = {reading("/data/c"), reading("/elsewhere")};
    cr_assert_eq(ask_with(&queue, &human, both, 2, "/p").refused, 1);
    prompt_queue_forget(&queue);
    cr_assert_eq(ask_one(&queue, &human, reading("/data/a")), REPLY_DENY);
}

Test(queue, a_typed_tree_covers_only_what_the_same_rule_asks) {
    struct prompt_queue queue = {.cache.keeps_once = true};
    struct human human = {.says = REPLY_ALLOW};
    struct ask typed[] = {reading("/data"), reading("/logs/*.txt")};
    typed[0].tree = typed[1].tree = true;
    ask_with(&queue, &human, typed, 2, "/p");
    human.says = REPLY_DENY;
    cr_assert_eq(ask_one(&queue, &human, reading("/data/x/y")), REPLY_REMEMBERED);
    cr_assert_eq(ask_one(&queue, &human, reading("/logs/a.txt")), REPLY_REMEMBERED);
    cr_assert_eq(ask_one(&queue, &human, reading("/database")), REPLY_DENY);
    cr_assert_eq(ask_one(&queue, &human, reading("/logs/sub/a.txt")), REPLY_DENY);
    cr_assert_eq(ask_one(&queue, &human, reading("/logs/.hidden.txt")), REPLY_DENY);
    struct ask narrower = reading("/data/private/z");
    narrower.decision.pattern = "/data/private/*";
    cr_assert_eq(ask_one(&queue, &human, narrower), REPLY_DENY);
    prompt_queue_forget(&queue);
}

struct caller {
    struct prompt_queue *queue;
    struct human *human;
    enum reply_kind got;
};

static void *call(void *argument) {
    struct caller *caller = argument;
    caller->got = ask_one(caller->queue, caller->human, reading("/data/a"));
    return NULL;
}

Test(queue, waiters_share_one_prompt_or_leave_without_it, .timeout = 20) {
    sem_t answer;
    sem_init(&answer, 0, 0);
    struct prompt_queue queue = {.cache.keeps_once = true};
    struct human human = {.says = REPLY_ALLOW, .wait_for = &answer};
    pthread_t threads[8];
    struct caller callers[COUNT(threads)];
    for (size_t i = 0; i < COUNT(threads); i++) {
        callers[i] = (struct caller){&queue, &human, REPLY_FAILED};
        pthread_create(&threads[i], NULL, call, &callers[i]);
    }
    while (!human.asked) {
        deadline_sleep(&DEADLINE_NONE, 1);
    }
    struct ask other = reading("/data/b");
    struct prompt prompt = {.asks = &other, .count = 1, .project = "/p"};
    struct pending_prompt late = {.prompt = &prompt, .deadline = deadline_within(&DEADLINE_NONE, 20)};
    prompt_queue_ask(&queue, &late, &(struct responder){respond, &human});
    cr_assert_eq(late.reply.kind, REPLY_EXPIRED);
    struct pending_prompt gone = {.prompt = &prompt,
                                  .deadline = {.gone_fd = eventfd(1, 0), .shutdown_fd = -1}};
    prompt_queue_ask(&queue, &gone, &(struct responder){respond, &human});
    cr_assert_eq(gone.reply.kind, REPLY_CANCELLED);

    sem_post(&answer);
    for (size_t i = 0; i < COUNT(threads); i++) {
        pthread_join(threads[i], NULL);
        cr_assert(reply_allows(callers[i].got));
    }
    cr_assert_eq(human.asked, 1);
    prompt_queue_forget(&queue);
}
