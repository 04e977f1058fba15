#include "supervisor/session/events/system_prompt.h"

#include <string.h>

static const char *next_line(const char *line) {
    const char *end = strchrnul(line, '\n');
    return *end ? end + 1 : end;
}

static const char *unindented(const char *line) {
    return line + strspn(line, " \t");
}

/* Whether `text` starts with `before`, then one of the names, then `after`. */
static bool names_one(const char *text, const char *before, const char *const *names, const char *after) {
    if (!starts_with(text, before)) {
        return false;
    }
    text += strlen(before);
    for (; *names; names++) {
        if (starts_with(text, *names) && starts_with(text + strlen(*names), after)) {
            return true;
        }
    }
    return false;
}

static bool opens_list(const char *line) {
    return starts_with(line, "Available tools:") || starts_with(line, "Guidelines:") ||
           starts_with(line, "<tools>") || starts_with(line, "<rules>");
}

void system_prompt_trim(struct text *out, const char *prompt, const char *const *tools,
                        const char *const *skills) {
    bool in_list = false;
    bool in_hidden_skill = false;
    for (const char *line = prompt, *next; *line; line = next) {
        next = next_line(line);
        in_list = opens_list(line) || (in_list && starts_with(line, "- "));
        if (starts_with(unindented(line), "<skill>")) {
            in_hidden_skill = names_one(unindented(next), "<name>", skills, "</name>");
        }
        bool about_hidden_tool = names_one(line, "- ", tools, ":") || names_one(line, "- Use ", tools, " ");
        if (!in_hidden_skill && !(in_list && about_hidden_tool)) {
            text_add_bytes(out, line, (size_t)(next - line));
        }
        in_hidden_skill &= !starts_with(unindented(line), "</skill>");
    }
}
