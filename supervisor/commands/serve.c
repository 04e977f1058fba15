/* `permwrap serve`: a session behind JSON lines on stdio. Events are handled in order; only asking takes a
 * thread. */
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "policy/base/file.h"
#include "supervisor/commands/commands.h"
#include "supervisor/context/locate.h"
#include "supervisor/session/client.h"
#include "supervisor/session/events/events.h"
#include "supervisor/session/session.h"
#include "supervisor/session/tool_approval.h"
#include "supervisor/session/tool_gate.h"
#include "supervisor/session/variables.h"

static const char USAGE[] =
    "Usage: permwrap serve [OPTIONS]\n"
    "\n"
    "Runs a session for an agent's plugin, as JSON lines on stdin and stdout, until stdin ends.\n"
    "The options are those of a run. docs/prompts.md describes the protocol.\n";

enum { PROTOCOL_VERSION = 1 };

static const struct {
    const char *type;
    event_handler *handle;
} HANDLERS[] = {
    {"session_start", on_session_start},
    {"reload", on_reload},
    {"session_shutdown", on_session_shutdown},
    {"before_agent_start", on_before_agent_start},
    {"input", on_input},
    {"tool_call", on_tool_call},
    {"tool_result", on_tool_result},
};

struct server {
    struct options options;
    struct places places;
    struct session session;
    struct serve_client client;
    struct agent_state state;
    /* Copies of the state, for the session's threads. */
    atomic_bool has_ui;
    atomic_bool is_subagent;

    struct thread_group threads;
    pthread_mutex_t lock;
    struct request *asking;
};

/* One event, from its line to its reply. */
struct request {
    struct server *server;
    struct request *next;
    struct arena arena;
    cJSON *message;
    struct policy *policy;
    struct event event;
    int cancel_fd;
};

static struct reply ask_human(void *context, struct prompt *prompt, const struct deadline *deadline) {
    struct server *server = context;
    struct reply reply = {.kind = REPLY_NOBODY};
    if (getenv(CONFINED_VARIABLE)) { /* a confined agent must not answer its own prompts */
        return session_ask_parent(&server->session, prompt, deadline);
    }
    if (server->is_subagent || !server->has_ui) {
        reply = session_ask_parent(&server->session, prompt, deadline);
    }
    if (reply.kind != REPLY_NOBODY) {
        return reply;
    }
    return server->has_ui ? serve_client_ask(&server->client, prompt, deadline)
                          : channel_ask_watch(&server->places, prompt, true, deadline);
}

static struct options options_for_agent(const struct server *server) {
    struct options options = server->options;
    options.sources.agent = server->state.name ? server->state.name : options.sources.agent;
    return options;
}

static int load_policy(struct event *event, const struct policy **ret_policy, struct error *error) {
    struct request *request = event->context;
    struct options options = options_for_agent(request->server);
    if (options.sources.agent) {
        options.sources.agent = arena_strdup(event->arena, options.sources.agent);
    }
    int result = policy_load(&request->server->places, &options.sources, &request->policy, error);
    *ret_policy = request->policy;
    return result;
}

static cJSON *variables(struct event *event) {
    const struct server *server = ((struct request *)event->context)->server;
    struct options options = options_for_agent(server);
    return session_variables(&server->places, &options, server->session.socket);
}

static void forget_approvals(struct event *event) {
    prompt_queue_forget(&((struct request *)event->context)->server->session.queue);
}

static const struct event_services SERVICES = {load_policy, variables, forget_approvals, &DISK_LOOKUPS};

static void send_reply(struct request *request) {
    const cJSON *id = cJSON_GetObjectItemCaseSensitive(request->message, "id");
    cJSON_AddItemToObject(request->event.reply, "id", id ? cJSON_Duplicate(id, true) : cJSON_CreateNull());
    cJSON_AddNumberToObject(request->event.reply, "version", PROTOCOL_VERSION);
    serve_client_send(&request->server->client, "reply", request->event.reply);
    policy_free(request->policy);
    cJSON_Delete(request->message);
    arena_free(&request->arena);
    close_fd(&request->cancel_fd);
    free(request);
}

static void fail(struct request *request, const char *cause) {
    struct text reason = {0};
    text_add(&reason, "permwrap: ");
    text_add_visible(&reason, cause);
    cJSON_AddFalseToObject(request->event.reply, "allow");
    json_add_text(request->event.reply, "reason", text_string(&reason));
    text_free(&reason);
    send_reply(request);
}

static void add_verdict(struct request *request) {
    struct event *event = &request->event;
    const struct tool_approval approval = {
        .judge = &event->judge,
        .options = &request->server->options,
        .ruling = &event->ruling,
        .protected_file = event->protected_file,
        .summary = event->summary,
        .session = getenv(CONFINED_VARIABLE) ? request->server->session.parent : NULL,
        .gone_fd = request->cancel_fd};
    struct text refusal = {0};
    bool allowed = !request->policy || tool_approval_obtain(&approval, &refusal) == APPROVAL_ALLOWED;
    cJSON_AddBoolToObject(event->reply, "allow", allowed);
    json_add_text(event->reply, "reason", refusal.data);
    text_free(&refusal);
}

static void ask_and_reply(void *argument) {
    struct request *request = argument;
    struct server *server = request->server;
    add_verdict(request);
    pthread_mutex_lock(&server->lock);
    struct request **link = &server->asking;
    while (*link != request) {
        link = &(*link)->next;
    }
    *link = request->next;
    pthread_mutex_unlock(&server->lock);
    send_reply(request);
}

static void start_asking(struct server *server, struct request *request) {
    request->cancel_fd = eventfd(0, EFD_CLOEXEC);
    pthread_mutex_lock(&server->lock);
    bool started = request->cancel_fd >= 0 && thread_group_start(&server->threads, ask_and_reply, request);
    if (started) {
        request->next = server->asking;
        server->asking = request;
    }
    pthread_mutex_unlock(&server->lock);
    if (!started) {
        fail(request, "cannot ask: out of threads or descriptors");
    }
}

/* A NULL `id` stands for every request. */
static void cancel(struct server *server, const cJSON *id) {
    pthread_mutex_lock(&server->lock);
    for (const struct request *request = server->asking; request; request = request->next) {
        if (!id || cJSON_Compare(id, cJSON_GetObjectItemCaseSensitive(request->message, "id"), true)) {
            eventfd_write(request->cancel_fd, 1);
        }
    }
    pthread_mutex_unlock(&server->lock);
}

static int dispatch(struct event *event, struct error *error) {
    for (size_t i = 0; i < COUNT(HANDLERS); i++) {
        if (same_text(json_text(event->request, "type"), HANDLERS[i].type)) {
            return HANDLERS[i].handle(event, error);
        }
    }
    return error_set(error, -EINVAL, "a line must be a JSON object with a known \"type\"");
}

static void handle_event(struct server *server, cJSON *message) {
    struct request *request = must_realloc(NULL, sizeof *request);
    *request = (struct request){.server = server, .message = message, .cancel_fd = -1};
    request->event = (struct event){.request = message,
                                    .state = &server->state,
                                    .services = &SERVICES,
                                    .context = request,
                                    .arena = &request->arena,
                                    .reply = cJSON_CreateObject(),
                                    .ruling = RULING_EMPTY};
    struct error error;
    int result = dispatch(&request->event, &error);
    server->has_ui = server->state.has_ui;
    server->is_subagent = server->state.is_subagent;
    if (result < 0) {
        fail(request, error.text);
    } else if (request->event.ruling.deciding.action == ACTION_ASK) {
        start_asking(server, request);
    } else {
        add_verdict(request);
        send_reply(request);
    }
}

static int read_lines(struct server *server, struct error *error) {
    struct text line = {0};
    int result = 0;
    while ((result = file_read_line(stdin, &line, error)) > 0) {
        if (strspn(line.data, " \t\r") == line.length) {
            continue;
        }
        cJSON *message = strlen(line.data) == line.length ? tool_gate_parse(line.data) : NULL;
        const char *type = json_text(message, "type");
        if (same_text(type, "answer")) {
            serve_client_take_answer(&server->client, message);
        } else if (same_text(type, "cancel")) {
            cancel(server, cJSON_GetObjectItemCaseSensitive(message, "id"));
        } else {
            handle_event(server, message);
            continue;
        }
        cJSON_Delete(message);
    }
    text_free(&line);
    return result;
}

static int serve(struct server *server, struct arena *arena, struct error *error) {
    server->session = (struct session){.places = &server->places, .human = {ask_human, server}};
    if (locate_places(&server->places, arena, &server->options, error) < 0 ||
        session_open(&server->session, arena, NULL, error) < 0) {
        return -EIO;
    }
    /* Tool calls ask through the session, like any run. */
    session_variables_export(&server->places, &server->options, server->session.socket);
    signal(SIGPIPE, SIG_IGN);
    int result = read_lines(server, error);
    cancel(server, NULL);
    thread_group_join(&server->threads);
    session_close(&server->session);
    arena_free(&server->state.arena);
    return result;
}

int command_serve(int argc, char **argv) {
    struct server server = {0};
    struct arena arena = {0};
    struct error error;
    int result = session_options_parse(&arena, &server.options, NULL, OPERANDS_ANYWHERE, argc, argv, &error);
    if (result >= 0 && server.options.help) {
        fputs(USAGE, stdout);
    } else if (result >= 0) {
        result = result < argc ? error_set(&error, -EINVAL, "serve takes no operand; see --help")
                               : serve(&server, &arena, &error);
    }
    arena_free(&arena);
    return exit_status(result, &error);
}
