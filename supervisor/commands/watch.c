/* `permwrap watch`: a session whose human sits at this terminal. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "supervisor/commands/commands.h"
#include "supervisor/context/locate.h"
#include "supervisor/prompt/terminal.h"
#include "supervisor/session/session.h"

static const char USAGE[] =
    "Usage: permwrap watch [--asker PROGRAM]\n"
    "\n"
    "Answers prompts in this terminal: those of every `permwrap session`, and those of runs that have\n"
    "nobody else to ask. For runs outside a session, \"session\" approvals last until watch ends.\n";

struct watch {
    struct session session;
    struct terminal terminal;
};

static struct reply ask_here(void *context, struct prompt *prompt, const struct deadline *deadline) {
    struct watch *watch = context;
    struct reply reply = terminal_ask(&watch->terminal, watch->session.places, prompt, deadline);
    printf("%s. Waiting for the next prompt.\n", reply_allows(reply.kind) ? "Allowed" : "Refused");
    fflush(stdout);
    return reply;
}

/* Returns the descriptor that makes this the only watch, or -errno. */
static int take_lock(struct arena *arena, const struct places *places, struct error *error) {
    file_make_dirs(places->runtime_dir);
    const char *path = path_join(arena, places->runtime_dir, "watch.lock");
    AUTO_FD int fd = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0) {
        return error_set(error, -EIO, "cannot open %s: %m", path);
    }
    if (flock(fd, LOCK_EX | LOCK_NB) < 0) {
        return error_set(error, -EBUSY, "another `permwrap watch` is running; use that one");
    }
    return take_fd(&fd);
}

static int watch_until_stopped(struct arena *arena, const struct options *options, struct error *error) {
    AUTO_FD int tty = open("/dev/tty", O_RDWR | O_CLOEXEC | O_NOCTTY);
    if (tty < 0 && !options->asker) {
        return error_set(error, -ENOTTY, "watch needs a terminal, or --asker PROGRAM");
    }
    struct places places;
    if (locate_places(&places, arena, options, error) < 0) {
        return -EINVAL;
    }
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &stops, NULL);

    struct watch watch = {.session = {.places = &places, .human = {ask_here, &watch}}};
    AUTO_FD int lock = take_lock(arena, &places, error);
    if (lock < 0) {
        return lock;
    }
    const char *link = path_join(arena, places.runtime_dir, WATCH_ASKER_LINK);
    unlink(link);
    if (places.asker && symlink(places.asker, link) < 0) {
        return error_set(error, -EIO, "cannot make %s: %m", link);
    }
    int result = session_open(&watch.session, arena, WATCH_SOCKET, error);
    if (result == 0) {
        puts("Waiting for prompts from permwrap. Ctrl-C stops.");
        fflush(stdout);
        sigwait(&stops, &(int){0});
        terminal_leave(&watch.terminal);
        session_close(&watch.session);
    }
    unlink(link);
    return result;
}

int command_watch(int argc, char **argv) {
    struct options options = {0};
    struct arena arena = {0};
    struct error error;
    int result = options_parse(&options, NULL, OPERANDS_ANYWHERE, argc, argv, &error);
    if (result >= 0 && options.help) {
        fputs(USAGE, stdout);
    } else if (result >= 0) {
        result = result < argc ? error_set(&error, -EINVAL, "watch takes no operand; see --help")
                               : watch_until_stopped(&arena, &options, &error);
    }
    arena_free(&arena);
    return exit_status(result, &error);
}
