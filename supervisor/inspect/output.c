#include "supervisor/inspect/output.h"

void output_line(struct text *out, const char *format, ...) {
    struct text raw = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vaddf(&raw, format, arguments);
    va_end(arguments);
    text_add_visible(out, text_string(&raw));
    text_add(out, "\n");
    text_free(&raw);
}
