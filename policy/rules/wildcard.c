#include "policy/rules/wildcard.h"

#include <string.h>

struct span {
    const char *start;
    const char *end;
};

static size_t span_length(struct span span) {
    return (size_t)(span.end - span.start);
}

/* A four-byte character is two UTF-16 units, of two bytes each. */
static bool starts_unit(struct span text, const char *at) {
    return ((unsigned char)*at & 0xC0) != 0x80 || at == text.start ||
           (at - text.start >= 2 && (unsigned char)at[-2] >= 0xF0);
}

static const char *next_unit(struct span text, const char *at) {
    do {
        at++;
    } while (at < text.end && !starts_unit(text, at));
    return at;
}

/* Matches a stretch without `*` at `at`. Returns where the match ends, or NULL. */
static const char *match_forward(struct span stretch, struct span text, const char *at) {
    for (const char *wanted = stretch.start; wanted < stretch.end; wanted++) {
        if (at == text.end || (*wanted != '?' && *wanted != *at)) {
            return NULL;
        }
        at = *wanted == '?' ? next_unit(text, at) : at + 1;
    }
    return at;
}

/* Matches a stretch at the end of the text, not before `limit`. Returns where the match starts, or NULL. */
static const char *match_backward(struct span stretch, struct span text, const char *limit) {
    const char *at = text.end;
    for (const char *wanted = stretch.end; wanted > stretch.start;) {
        if (at == limit) {
            return NULL;
        }
        wanted--;
        at--;
        if (*wanted != '?' && *wanted != *at) {
            return NULL;
        }
        while (*wanted == '?' && at > limit && !starts_unit(text, at)) {
            at--;
        }
    }
    return at;
}

/* Finds the first match of a stretch from `at` on. Returns where it ends, or NULL. */
static const char *find(struct span stretch, struct span text, const char *at) {
    size_t length = span_length(stretch);
    if (!memchr(stretch.start, '?', length)) {
        const char *found = memmem(at, (size_t)(text.end - at), stretch.start, length);
        return found ? found + length : NULL;
    }
    for (; at < text.end; at = next_unit(text, at)) {
        const char *end = match_forward(stretch, text, at);
        if (end) {
            return end;
        }
    }
    return NULL;
}

/* The earliest place for each stretch leaves the most room for the rest, so nothing is ever retried. */
static bool match(struct span pattern, struct span text) {
    const char *star = memchr(pattern.start, '*', span_length(pattern));
    const char *at = match_forward((struct span){pattern.start, star ? star : pattern.end}, text, text.start);
    if (!at || !star) {
        return at == text.end;
    }
    const char *last = memrchr(star, '*', (size_t)(pattern.end - star));
    text.end = match_backward((struct span){last + 1, pattern.end}, text, at);
    if (!text.end) {
        return false;
    }
    while (at && star < last) {
        const char *next = memchr(star + 1, '*', (size_t)(last - star));
        at = find((struct span){star + 1, next}, text, at);
        star = next;
    }
    return at != NULL;
}

static bool has_optional_tail(const char *pattern, size_t length) {
    return length >= 2 && pattern[length - 2] == ' ' && pattern[length - 1] == '*';
}

bool wildcard_match(const char *pattern, const char *text) {
    size_t length = strlen(pattern);
    struct span whole = {text, text + strlen(text)};
    return match((struct span){pattern, pattern + length}, whole) ||
           (has_optional_tail(pattern, length) && match((struct span){pattern, pattern + length - 2}, whole));
}

size_t wildcard_literal_length(const char *pattern) {
    size_t length = strcspn(pattern, "*?");
    return pattern[length] && !pattern[length + 1] && has_optional_tail(pattern, length + 1) ? length - 1
                                                                                             : length;
}

bool wildcard_is_cheap(const char *pattern) {
    const char *star = strchr(pattern, '*');
    for (const char *next; star && (next = strchr(star + 1, '*')); star = next) {
        size_t length = (size_t)(next - star) - 1;
        if (length > WILDCARD_MAX_STRETCH && memchr(star + 1, '?', length)) {
            return false;
        }
    }
    return true;
}

bool wildcard_in(const char *text, const char *patterns) {
    char pattern[64];
    for (size_t length; (length = strcspn(patterns, " ")) && length < sizeof pattern;
         patterns += length + (patterns[length] == ' ')) {
        *(char *)mempcpy(pattern, patterns, length) = '\0';
        if (wildcard_match(pattern, text)) {
            return true;
        }
    }
    return false;
}
