#include "supervisor/terminal/style.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static bool has_colour(void) {
    static int known = -1;
    if (known < 0) {
        const char *off = getenv("NO_COLOR");
        const char *terminal = getenv("TERM");
        known = isatty(STDOUT_FILENO) && !(off && off[0]) && !(same_text(terminal, "dumb"));
    }
    return known;
}

void style_print(const char *style, const char *before, const char *text, const char *after) {
    if (text[0] && style && has_colour()) {
        printf("\033[%sm%s%s%s\033[0m", style, before, text, after);
    } else if (text[0]) {
        printf("%s%s%s", before, text, after);
    }
}

/* cJSON has escaped the controls below 0x20, but not DEL and those from U+0080 to U+009F. */
void style_print_json(const char *json) {
    while (*json) {
        size_t length = strcspn(json, "\x7f\xc2");
        fwrite(json, 1, length, stdout);
        json += length;
        unsigned char next = *json ? (unsigned char)json[1] : 0;
        if (*json == '\x7f') {
            printf("\\u%04x", *json++);
        } else if (next >= 0x80 && next <= 0x9f) {
            printf("\\u%04x", next);
            json += 2;
        } else if (*json) {
            putchar(*json++);
        }
    }
    putchar('\n');
}

void style_add_clipped(struct text *text, const char *raw, size_t width) {
    struct text kept = {0};
    text_add_bytes(&kept, raw, text_fit(raw, width));
    text_add_visible(text, kept.data);
    text_add(text, raw[kept.length] ? "…" : "");
    text_free(&kept);
}

const char *style_time(struct arena *arena, int64_t time_ms, bool with_date) {
    const time_t seconds = time_ms / 1000;
    struct tm parts;
    char text[40];
    localtime_r(&seconds, &parts);
    return arena_strndup(arena, text, strftime(text, sizeof text, with_date ? "%F %T" : "%T", &parts));
}
