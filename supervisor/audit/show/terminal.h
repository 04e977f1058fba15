/* Trees and single records on standard output. */
#pragma once

#include "supervisor/audit/show/tree.h"

/* A run's working directory is shown unless it is `show_cwd_unless`. */
void terminal_print_trees(const struct run_tree *runs, const char *show_cwd_unless);
/* An entry_visitor that prints one line. */
void terminal_print_entry(const struct log_entry *entry, void *unused);
/* An entry_visitor that prints the record as JSON. */
void terminal_print_json(const struct log_entry *entry, void *unused);
/* Prints text, in bold where there is colour. */
void terminal_print_heading(const char *text);
