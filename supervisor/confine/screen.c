#include "supervisor/confine/screen.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>

#include "policy/base/file.h"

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
        file_write_all(fd, RESET, strlen(RESET));
    }
}
