#include "supervisor/commands/inspect/output.h"

#include <string.h>
#include <unistd.h>

#include "policy/base/error.h"
#include "policy/base/file.h"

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

void output_json(struct text *out, cJSON *value) {
    char *line = cJSON_PrintBuffered(value, 1000, false);
    text_add(out, line ? line : "null");
    text_add(out, "\n");
    cJSON_free(line);
    cJSON_Delete(value);
}

bool output_flush(struct text *out) {
    int result = file_write_all(STDOUT_FILENO, out->data, out->length);
    text_clear(out);
    if (result < 0) {
        report("cannot write to standard output: %s", strerror(-result));
    }
    return result == 0;
}
