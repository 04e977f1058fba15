#include "policy/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/text.h"

void error_describe(struct error *error, const char *format, ...) {
    int saved = errno;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    errno = saved;
}

void report(const char *format, ...) {
    struct text raw = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vaddf(&raw, format, arguments);
    va_end(arguments);

    struct text line = {0};
    text_add(&line, "permwrap: ");
    text_add_visible(&line, text_string(&raw));
    text_add(&line, "\n");
    file_write_all(STDERR_FILENO, line.data, line.length);
    text_free(&raw);
    text_free(&line);
}

int exit_status(int result, const struct error *error) {
    if (result >= 0) {
        return 0;
    }
    report("%s", error->text);
    return STATUS_FAILURE;
}
