/* Puts the terminal right after an agent that could not do so itself. */
#pragma once

#include <stdbool.h>
#include <termios.h>
#include <unistd.h>

struct screen {
    bool is_saved;
    pid_t job; /* the process group that had the terminal */
    struct termios mode;
};

/* Saves nothing without a terminal, or while another job has it. */
struct screen screen_save(void);
/* With `always`, also if the terminal's mode does not show that the agent had taken over the screen. */
void screen_restore(const struct screen *screen, bool always);
