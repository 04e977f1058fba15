/* The formats that hold nothing but logins: git's credentials and .netrc. */
#include <string.h>

#include "supervisor/settings/filter.h"

void copy_urls(struct settings_filter *filter, const char *text) {
    for (const char *line; (line = next_field(filter->arena, &text, '\n'));) {
        const char *url = trimmed(filter->arena, line);
        const char *kept = url && starts_with(url, "http") && !strpbrk(url, " \t") && strstr(url, "://")
                               ? filter_value(filter, NULL, "url", url)
                               : NULL;
        if (kept && strchr(kept, '@')) {
            text_addf(&filter->output, "%s\n", kept);
        }
    }
}

static const char *next_netrc_word(struct arena *arena, const char **text, bool may_be_comment) {
    static const char blanks[] = " \t\r\n";
    while (*(*text += strspn(*text, blanks)) == '#' && may_be_comment) {
        *text = strchrnul(*text, '\n');
    }
    const char *start = *text;
    const char *quote = *start == '"' ? strchr(start + 1, '"') : NULL;
    *text = quote ? quote + 1 : start + strcspn(start, blanks);
    return *start ? arena_strndup(arena, start, (size_t)(*text - start)) : NULL;
}

/* The `default` entry is for any host, so it gets no stand-in. */
void copy_netrc(struct settings_filter *filter, const char *text) {
    struct arena *arena = filter->arena;
    const char *written = NULL;
    for (const char *key; (key = next_netrc_word(arena, &text, true));) {
        const char *value = strcmp(key, "default") == 0 ? NULL : next_netrc_word(arena, &text, false);
        const char *kept = NULL;
        if (strcmp(key, "macdef") == 0) {
            const char *end = strstr(text, "\n\n");
            text = end ? end : "";
        } else if (word_in(key, "machine default")) {
            filter->section = filter->outermost = value;
        } else if (value && word_in(key, "login password")) {
            kept = filter_value(filter, NULL, key, value);
        }
        if (kept && filter->section && written != filter->section) {
            written = filter->section;
            text_addf(&filter->output, "machine %s\n", written);
        }
        if (kept && filter->section) {
            text_addf(&filter->output, "  %s %s\n", key, kept);
        }
    }
}
