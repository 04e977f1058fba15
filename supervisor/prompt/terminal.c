#include "supervisor/prompt/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/prompt/dialog.h"
#include "supervisor/prompt/pause.h"

enum { LOCK_RETRY_MS = 50, REDRAW_MS = 300 };

static const struct reply NOBODY = {.kind = REPLY_NOBODY};

/* Runs that share a terminal, as under `make -j`, take turns. Returns the lock's descriptor or -errno. */
static int await_lock(const struct places *places, unsigned device, const struct deadline *deadline) {
    struct arena arena = {0};
    int result = file_make_dirs(places->runtime_dir);
    const char *path = arena_printf(&arena, "%s/terminal-%x.lock", places->runtime_dir, device);
    AUTO_FD int fd = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    result = result == 0 && fd < 0 ? -errno : result;
    arena_free(&arena);
    while (result == 0 && flock(fd, LOCK_EX | LOCK_NB) < 0) {
        result = errno == EWOULDBLOCK ? deadline_sleep(deadline, LOCK_RETRY_MS) : -errno;
    }
    return result < 0 ? result : take_fd(&fd);
}

/* Full-screen programs repaint only when the size really changes, and some only once it has stayed so a
 * while. */
static void force_redraw(int fd) {
    struct winsize size;
    if (ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 1) {
        size.ws_col--;
        ioctl(fd, TIOCSWINSZ, &size);
        deadline_sleep(&DEADLINE_NONE, REDRAW_MS);
        size.ws_col++;
        ioctl(fd, TIOCSWINSZ, &size);
    }
}

static struct reply ask_in_raw_mode(int fd, dev_t to_pause, const struct prompt *prompt,
                                    const struct deadline *deadline) {
    struct pause pause = {0};
    pause_begin(&pause, to_pause);
    pid_t foreground = tcgetpgrp(fd);
    struct termios saved;
    if (tcgetattr(fd, &saved) < 0 || tcsetpgrp(fd, getpgrp()) < 0) {
        pause_end(&pause);
        return NOBODY;
    }
    struct termios mode = saved;
    cfmakeraw(&mode);
    mode.c_oflag = OPOST | ONLCR;
    tcsetattr(fd, TCSANOW, &mode);
    tcflow(fd, TCOON); /* with output suspended, showing the prompt would block past its expiry */

    bool interrupted = false;
    struct reply reply = dialog_run(fd, prompt, deadline, &interrupted);

    tcflush(fd, TCIFLUSH);
    tcsetattr(fd, TCSANOW, &saved);
    tcsetpgrp(fd, foreground);
    bool redraw = pause.count && !(saved.c_lflag & ICANON);
    pause_end(&pause);
    if (interrupted && saved.c_lflag & ISIG && foreground > 0) {
        killpg(foreground, SIGINT);
    } else if (redraw) {
        force_redraw(fd);
    }
    return reply;
}

static struct reply open_and_ask(bool pauses_all, const struct places *places, const struct prompt *prompt,
                                 const struct deadline *deadline) {
    AUTO_FD int fd = open("/dev/tty", O_RDWR | O_CLOEXEC | O_NOCTTY);
    unsigned device = 0;
    if (fd < 0 || ioctl(fd, TIOCGDEV, &device) < 0) {
        return NOBODY;
    }
    AUTO_FD int lock = await_lock(places, device, deadline);
    if (lock < 0) {
        return reply_from_error(lock, "locking the terminal");
    }
    if (!pause_owns_group(tcgetpgrp(fd))) {
        return NOBODY;
    }
    /* Taking the terminal from the command's process group, and giving it back, would stop us. */
    sigset_t blocked;
    sigset_t before;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGTTOU);
    sigaddset(&blocked, SIGTTIN);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    struct reply reply = ask_in_raw_mode(fd, pauses_all ? 0 : device, prompt, deadline);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return reply;
}

struct reply terminal_ask(struct terminal *terminal, const struct places *places, const struct prompt *prompt,
                          const struct deadline *deadline) {
    AUTO_FD int shutdown_fd = eventfd(0, EFD_CLOEXEC);
    pthread_mutex_lock(&terminal->lock);
    bool usable = !terminal->left && shutdown_fd >= 0;
    terminal->shutdown_fd = usable ? &shutdown_fd : NULL;
    pthread_mutex_unlock(&terminal->lock);

    struct deadline until_shutdown = *deadline;
    until_shutdown.shutdown_fd = shutdown_fd;
    struct reply reply =
        usable ? open_and_ask(terminal->pauses_all, places, prompt, &until_shutdown) : NOBODY;

    pthread_mutex_lock(&terminal->lock);
    terminal->shutdown_fd = NULL;
    pthread_cond_broadcast(&terminal->closed);
    pthread_mutex_unlock(&terminal->lock);
    return reply;
}

void terminal_leave(struct terminal *terminal) {
    pthread_mutex_lock(&terminal->lock);
    terminal->left = true;
    while (terminal->shutdown_fd) {
        eventfd_write(*terminal->shutdown_fd, 1);
        pthread_cond_wait(&terminal->closed, &terminal->lock);
    }
    pthread_mutex_unlock(&terminal->lock);
}
