/* A failure with words for the user. Functions return -errno and describe the cause here. */
#pragma once

/* Exit statuses of a run, besides the command's own. */
enum { STATUS_FAILURE = 125, STATUS_REFUSED = 126, STATUS_NOT_FOUND = 127 };

struct error {
    char text[2048];
};

__attribute__((format(printf, 2, 3))) void error_describe(struct error *error, const char *format, ...);

/* Describes the failure and yields `code`, a constant: `return error_set(error, -EINVAL, "...");`. */
#define error_set(error, code, ...) (error_describe(error, __VA_ARGS__), (code))

/* Writes "permwrap: ..." to stderr as one line, with control characters made visible. */
__attribute__((format(printf, 1, 2))) void report(const char *format, ...);
/* How a subcommand ends: 0, or for a negative result the report of `error` and STATUS_FAILURE. */
int exit_status(int result, const struct error *error);
