/* Sessions, trees and single records on standard output. */
#pragma once

#include "supervisor/audit/show/sessions.h"

/*
 * A session gets a line for each command, and any other run its tree. Of the commands before a session's
 * newest `recent`, only the eventful ones are shown. A working directory is shown unless it is
 * `show_cwd_unless`.
 */
void terminal_print_groups(const struct run_group *groups, const char *show_cwd_unless, size_t recent);
/* An entry_visitor that prints one line. */
void terminal_print_entry(const struct log_entry *entry, void *unused);
/* An entry_visitor that prints the record as JSON. */
void terminal_print_json(const struct log_entry *entry, void *unused);
/* Prints text, in bold where there is colour. */
void terminal_print_heading(const char *text);
