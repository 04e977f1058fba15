/* How a record is worded, in the terminal and in the page alike. */
#pragma once

#include "policy/base/arena.h"
#include "supervisor/audit/read/entry.h"

enum tone { TONE_PROBE, TONE_PLAIN, TONE_PARSED, TONE_EXTERNAL, TONE_ASKED, TONE_REFUSED, TONES };

/* Control characters in the strings have been made visible. */
struct label {
    enum tone tone;
    const char *tag; /* one word in front, or "" */
    const char *text;
    const char *note; /* the rule, the answer and the like, or "" */
    int64_t time_ms;
};

enum tone label_tone(const struct log_entry *entry);
/* `width` is how many bytes of the text to keep. */
struct label label_of(struct arena *arena, const struct log_entry *entry, size_t width);
