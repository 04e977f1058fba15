/* What `ps` and `pgrep -f` see of a run's own two processes. */
#pragma once

/*
 * Returns a copy of argv, and blanks all but the first word of the original. Otherwise a search for the
 * command's text would find the front and the supervisor too, for as long as any job of the run lives.
 */
char **title_clear(int argc, char **argv);
