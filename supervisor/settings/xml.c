/* XML in which an element holds either text or other elements, as Maven's does. Attributes are left out. */
#include <string.h>

#include "supervisor/settings/filter.h"

enum { MAX_DEPTH = 16 };

struct reader {
    struct settings_filter *filter;
    const char *at;
    bool failed;
};

static void skip_past(struct reader *reader, const char *end) {
    const char *found = strstr(reader->at, end);
    reader->failed |= !found;
    reader->at = found ? found + strlen(end) : "";
}

/* Moves to the next tag, and adds the text on the way. */
static void read_text(struct reader *reader, struct text *text) {
    while (*reader->at) {
        const char *start = reader->at;
        if (starts_with(start, "<![CDATA[")) {
            skip_past(reader, "]]>");
            text_add_bytes(text, start, reader->failed ? 0 : (size_t)(reader->at - start));
        } else if (starts_with(start, "<!") || starts_with(start, "<?")) {
            skip_past(reader, starts_with(start, "<!--") ? "-->" : ">");
        } else if (*start == '<') {
            return;
        } else {
            reader->at = strchrnul(start, '<');
            text_add_bytes(text, start, (size_t)(reader->at - start));
        }
    }
    reader->failed = true;
}

/* Starts at the element's "<". `above` has the names of those around it. */
static void copy_element(struct reader *reader, struct text *output, const char *above, int depth) {
    struct settings_filter *filter = reader->filter;
    const char *name = arena_strndup(filter->arena, reader->at + 1, strcspn(reader->at + 1, " \t\r\n/>"));
    const char *path = arena_printf(filter->arena, "%.200s.%s", above, name);
    skip_past(reader, ">");
    reader->failed |= depth == MAX_DEPTH;
    struct text text = {0};
    struct text children = {0};
    bool has_children = false;
    for (bool is_open = !reader->failed && reader->at[-2] != '/'; is_open && !reader->failed;) {
        read_text(reader, &text);
        if (starts_with(reader->at, "</")) {
            skip_past(reader, ">");
            is_open = false;
        } else if (!reader->failed) {
            copy_element(reader, &children, path, depth + 1);
            has_children = true;
        }
    }
    const char *value = has_children ? NULL : trimmed(filter->arena, text_string(&text));
    const char *kept = value                       ? filter_value(filter, path, name, value)
                       : filter_name(filter, name) ? text_string(&children)
                                                   : NULL;
    if (kept && !reader->failed) {
        text_addf(output, "<%s>%s</%s>\n", name, kept, name);
    }
    text_free(&text);
    text_free(&children);
}

void copy_xml(struct settings_filter *filter, const char *text) {
    struct reader reader = {filter, text, false};
    struct text before = {0};
    read_text(&reader, &before);
    text_free(&before);
    if (!reader.failed) {
        copy_element(&reader, &filter->output, "", 0);
    }
    if (reader.failed) {
        filter_skip(filter);
    }
}
