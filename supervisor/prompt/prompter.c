#include "supervisor/prompt/prompter.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/config/approvals.h"
#include "policy/decide/offer.h"
#include "policy/knowledge/agents.h"
#include "supervisor/prompt/asker.h"
#include "supervisor/prompt/channel.h"
#include "supervisor/prompt/terminal.h"
#include "supervisor/prompt/tool_grants.h"
#include "supervisor/prompt/widen.h"

/* From the next one on, a dialog offers one answer for the rest of the command. */
enum { PROMPTS_BEFORE_REST = 2 };

struct prompter {
    const struct policy *policy;
    const struct options *options;
    struct audit *audit;
    const char *command;
    const char *session; /* the value of SESSION_VARIABLE */
    const char *asker;
    long longest_wait_ms;
    enum prompter_role role;
    struct prompt_queue queue;
    struct terminal terminal;
    atomic_bool has_allowed_once;
    atomic_uint shown; /* prompts that a human has seen */

    pthread_mutex_t lock; /* guards the members below */
    unsigned open_count;
    long open_since_ms;
    long waited_ms;
    int shutdown_fd; /* an eventfd, made for the first prompt; or -1 */
    bool shut_down;
};

struct prompter *prompter_new(const struct policy *policy, const struct options *options, struct audit *audit,
                              const char *command) {
    struct prompter *prompter = must_realloc(NULL, sizeof *prompter);
    const char *session = getenv(SESSION_VARIABLE);
    const char *asker = policy_places(policy)->asker;
    if (session && session[0] && same_text(asker, getenv(SESSION_ASKER_VARIABLE))) {
        asker = NULL;
    }
    *prompter = (struct prompter){
        .policy = policy,
        .options = options,
        .audit = audit,
        .command = command,
        .session = session,
        .asker = asker,
        .longest_wait_ms = policy_settings(policy)->prompt_timeout_ms,
        .shutdown_fd = -1,
        .terminal.pauses_all = true,
        .queue = {.cache.keeps_once = true},
    };
    return prompter;
}

void prompter_limit_wait(struct prompter *prompter, long ms) {
    if (prompter->longest_wait_ms <= 0 || ms < prompter->longest_wait_ms) {
        prompter->longest_wait_ms = ms;
    }
}

void prompter_set_role(struct prompter *prompter, enum prompter_role role) {
    prompter->role = role;
}

/* Under an agent the terminal is never asked: it may be one that the model can type into. */
static struct reply route(struct prompter *prompter, struct prompt *prompt, const struct deadline *deadline) {
    const struct places *places = policy_places(prompter->policy);
    if (prompter->asker) {
        return asker_ask(prompter->asker, prompt, deadline);
    }
    struct reply reply = prompter->session ? channel_ask(prompter->session, prompt, false, deadline)
                                           : terminal_ask(&prompter->terminal, places, prompt, deadline);
    return reply.kind == REPLY_NOBODY ? channel_ask_watch(places, prompt, false, deadline) : reply;
}

static void format_answer(const struct reply *reply, size_t refused, struct answer *answer) {
    static const char *const outcomes[REPLY_AUTO + 1] = {
        [REPLY_DENY] = "the user refused",
        [REPLY_DENY_REST] = "the user refused the rest of this command",
        [REPLY_NOBODY] = "nobody to ask",
        [REPLY_EXPIRED] = "the prompt was not answered in time",
        [REPLY_CANCELLED] = "the prompt was withdrawn",
        [REPLY_FAILED] = "no answer",
    };
    *answer = (struct answer){.allowed = reply_allows(reply->kind), .kind = reply->kind, .refused = refused};
    if (!answer->allowed) {
        snprintf(answer->outcome, sizeof answer->outcome, "%s%s%s", outcomes[reply->kind],
                 reply->reason[0] ? ": " : "", reply->reason);
    }
}

/* A known agent's arguments are mostly those that permwrap has added, and tell the user nothing. */
static void shorten_agent(struct prompt *prompt, struct arena *arena) {
    const char *name = path_basename(arena_strndup(arena, prompt->command, strcspn(prompt->command, " ")));
    if (agent_named(name)) {
        prompt->command = arena_printf(arena, "%s itself", name);
        prompt->argv = NULL;
    }
}

static struct prompt build_prompt(const struct prompter *prompter, const struct question *question,
                                  struct arena *arena) {
    const struct places *places = policy_places(prompter->policy);
    struct prompt prompt = {
        .asks = arena_alloc(arena, question->count * sizeof(struct ask)),
        .count = question->count,
        .command = prompter->command,
        .argv = question->argv,
        .pid = question->pid,
        .project = places->project,
        .cwd = places->cwd,
    };
    if (prompter->role == PROMPTER_FOR_AGENT) {
        shorten_agent(&prompt, arena);
    }
    for (size_t i = 0; i < question->count; i++) {
        prompt.asks[i].decision = question->asks[i];
        prompt.asks[i].covered = prompter->role != PROMPTER_FOR_COMMAND &&
                                 tool_grants_cover(&question->asks[i], prompter->role == PROMPTER_FOR_SEARCH);
    }
    return prompt;
}

/*
 * The answer that `--ask allow` or `--ask deny` gives, or false if a human must answer. `allow` never
 * approves a write to a guarded file.
 */
static bool answer_by_option(enum ask_mode mode, struct pending_prompt *pending) {
    if (mode == ASK_AUTO || !prompt_first_open(pending->prompt)) {
        return false;
    }
    for (size_t i = 0; i < pending->prompt->count; i++) {
        if (mode == ASK_DENY || ask_is_guard(&pending->prompt->asks[i])) {
            const char *why = mode == ASK_DENY ? "--ask deny" : "--ask allow does not answer for a guard";
            pending->reply = reply_from_word(reply_word(REPLY_NOBODY), why);
            pending->refused = i;
            return true;
        }
    }
    pending->reply.kind = REPLY_AUTO;
    return true;
}

/*
 * A one-time approval must not last as long as the agent does, nor must a refusal if a tool now names a URL.
 * Other refusals stay, or a habit of the agent's would ask again and again. The session knows the rest.
 */
static void forget_old_answers(struct prompter *prompter) {
    pthread_mutex_lock(&prompter->lock);
    if (prompter->role == PROMPTER_FOR_AGENT && !prompter->open_count &&
        now_ms() - prompter->open_since_ms > AGENT_ANSWER_MS &&
        (atomic_exchange(&prompter->has_allowed_once, false) || tool_grants_mention("://"))) {
        prompt_queue_forget(&prompter->queue);
        prompter->shown = 0;
    }
    pthread_mutex_unlock(&prompter->lock);
}

bool prompter_recall(struct prompter *prompter, const struct question *question, struct answer *answer) {
    forget_old_answers(prompter);
    struct arena arena = {0};
    struct prompt prompt = build_prompt(prompter, question, &arena);
    struct pending_prompt pending = {.prompt = &prompt};
    bool known =
        answer_by_option(prompter->options->ask, &pending) || prompt_queue_recall(&prompter->queue, &pending);
    if (known) {
        format_answer(&pending.reply, pending.refused, answer);
    }
    arena_free(&arena);
    return known;
}

static void count_open(struct prompter *prompter, bool opening) {
    pthread_mutex_lock(&prompter->lock);
    long now = now_ms();
    prompter->waited_ms += prompter->open_count ? now - prompter->open_since_ms : 0;
    prompter->open_since_ms = now;
    prompter->open_count = opening ? prompter->open_count + 1 : prompter->open_count - 1;
    pthread_mutex_unlock(&prompter->lock);
}

long prompter_waited_ms(struct prompter *prompter) {
    pthread_mutex_lock(&prompter->lock);
    long waited = prompter->waited_ms + (prompter->open_count ? now_ms() - prompter->open_since_ms : 0);
    pthread_mutex_unlock(&prompter->lock);
    return waited;
}

static void save_grants(const struct prompter *prompter, const struct prompt *prompt, bool everywhere,
                        struct arena *arena) {
    struct grant *grants = NULL;
    size_t count = 0;
    size_t index = 0;
    for (const struct ask *ask; (ask = prompt_next_open(prompt, &index));) {
        ARENA_PUSH(arena, grants, count, ask->unit.grant);
    }
    struct error error;
    if (approvals_save(policy_places(prompter->policy), everywhere, grants, count, &error) < 0) {
        report("allowed for now, but the approval was not saved: %s", error.text);
    }
}

static void log_prompt(const struct prompter *prompter, const struct pending_prompt *pending) {
    const struct ask *shown = prompt_first_open(pending->prompt);
    const struct audit_record record = {
        .event = EVENT_PROMPT,
        .pid = pending->prompt->pid,
        .argv = pending->prompt->argv,
        .decision = shown ? &shown->decision : NULL,
        .answer = reply_word(pending->reply.kind),
        .reason = pending->reply.reason[0] ? pending->reply.reason : NULL,
    };
    audit_write(prompter->audit, &record);
}

static int shutdown_fd(struct prompter *prompter) {
    pthread_mutex_lock(&prompter->lock);
    if (prompter->shutdown_fd < 0) {
        prompter->shutdown_fd = eventfd(prompter->shut_down, EFD_CLOEXEC);
    }
    int fd = prompter->shutdown_fd;
    pthread_mutex_unlock(&prompter->lock);
    return fd;
}

struct asking {
    struct prompter *prompter;
    const struct question *question;
    struct arena *arena;
};

static void prepare(const struct asking *asking, struct prompt *prompt) {
    const struct judge judge = {
        .policy = asking->prompter->policy, .lookups = &DISK_LOOKUPS, .arena = asking->arena};
    prompt_widen(&judge, &asking->prompter->queue, prompt, asking->question->program);
    prompt->offers_rest = asking->prompter->shown >= PROMPTS_BEFORE_REST;
}

static bool was_shown(enum reply_kind kind) {
    return kind != REPLY_REMEMBERED && kind != REPLY_NOBODY;
}

/* The prompt's turn has come. Answers that were given while it waited may have changed what it should ask
 * for. */
static struct reply put_to_human(void *context, struct prompt *prompt, const struct deadline *deadline) {
    const struct asking *asking = context;
    prepare(asking, prompt);
    const struct reply reply = route(asking->prompter, prompt, deadline);
    asking->prompter->shown += was_shown(reply.kind);
    return reply;
}

void prompter_ask(struct prompter *prompter, const struct question *question, struct answer *answer) {
    for (size_t i = 0; prompter->role == PROMPTER_FOR_COMMAND && !question->pid && i < question->count; i++) {
        tool_grants_note_named(&question->asks[i]);
    }
    if (prompter_recall(prompter, question, answer)) {
        return;
    }
    struct arena arena = {0};
    struct prompt prompt = build_prompt(prompter, question, &arena);
    struct pending_prompt pending = {
        .prompt = &prompt, .deadline = {.gone_fd = question->gone_fd, .shutdown_fd = shutdown_fd(prompter)}};
    if (prompter->longest_wait_ms > 0) {
        pending.deadline.at_ms = now_ms() + prompter->longest_wait_ms;
    }
    struct asking asking = {prompter, question, &arena};
    count_open(prompter, true);
    prepare(&asking, &prompt);
    prompt_queue_ask(&prompter->queue, &pending, &(struct responder){put_to_human, &asking});
    count_open(prompter, false);
    enum reply_kind kind = pending.reply.kind;
    if (pending.asked && (kind == REPLY_ALWAYS || kind == REPLY_EVERYWHERE)) {
        save_grants(prompter, &prompt, kind == REPLY_EVERYWHERE, &arena);
    }
    if (kind == REPLY_ALLOW || kind == REPLY_ALLOW_REST) {
        prompter->has_allowed_once = true;
    }
    for (size_t i = 0; prompter->role == PROMPTER_FOR_AGENT && reply_allows(kind) && i < question->count;
         i++) {
        tool_grants_add_draft(&question->asks[i]);
    }
    if (pending.asked && was_shown(kind) && prompter->audit) {
        log_prompt(prompter, &pending);
    }
    format_answer(&pending.reply, pending.refused, answer);
    arena_free(&arena);
}

void prompter_leave_terminal(struct prompter *prompter) {
    terminal_leave(&prompter->terminal);
}

void prompter_shut_down(struct prompter *prompter) {
    pthread_mutex_lock(&prompter->lock);
    prompter->shut_down = true;
    if (prompter->shutdown_fd >= 0) {
        eventfd_write(prompter->shutdown_fd, 1);
    }
    pthread_mutex_unlock(&prompter->lock);
}

void prompter_free(struct prompter *prompter) {
    if (prompter) {
        prompt_queue_forget(&prompter->queue);
        close_fd(&prompter->shutdown_fd);
        free(prompter);
    }
}
