#include "supervisor/confine/screen.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>

#include "policy/base/file.h"
#include "supervisor/kernel/clock.h"

enum { RESET_WAIT_MS = 2000, RETRY_US = 1000 };

/* Leaves held-back drawing and the second screen, ends reports of the mouse, focus, pastes and keys, and
 * shows the cursor. */
static const char RESET[] = "\030\033[?2026l\0337\033[?1049l\033[?1000l\033[?1002l\033[?1003l\033[?1006l"
                            "\033[?1004l\033[?2004l\033[?2031l\033[<u\033[>4m\033[0m\033[?25h\r\n";

static int open_terminal(void) {
    return open("/dev/tty", O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
}

struct screen screen_save(void) {
    struct screen screen = {.job = getpgrp()};
    AUTO_FD int fd = open_terminal();
    screen.is_saved = fd >= 0 && tcgetpgrp(fd) == screen.job && tcgetattr(fd, &screen.mode) == 0;
    return screen;
}

/* A write that may not block fails while another is under way, such as that of the shell's next prompt. */
static void write_reset(int fd) {
    const long until = now_ms() + RESET_WAIT_MS;
    while (file_write_all(fd, RESET, strlen(RESET)) == -EAGAIN && now_ms() < until) {
        usleep(RETRY_US);
    }
}

void screen_restore(const struct screen *screen, bool always) {
    AUTO_FD int fd = screen->is_saved ? open_terminal() : -1;
    struct termios now;
    if (fd < 0 || tcgetattr(fd, &now) < 0) {
        return;
    }
    signal(SIGTTOU, SIG_IGN);
    /* The user's shell may have the terminal back already, in its own mode for editing, which keeps signals.
     */
    bool is_left_changed =
        now.c_lflag != screen->mode.c_lflag && (tcgetpgrp(fd) == screen->job || !(now.c_lflag & ISIG));
    if (is_left_changed) {
        tcsetattr(fd, TCSANOW, &screen->mode);
    }
    if (is_left_changed || always) {
        write_reset(fd);
    }
}
