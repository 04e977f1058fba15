#include "policy/knowledge/git/index.h"

#include <endian.h>
#include <stdint.h>
#include <string.h>

#include "policy/base/text.h"

enum {
    HEADER_BYTES = 12,
    /* An entry starts with what stat told of the file. Only the mode in that is staged. */
    MODE_AT = 24,
    STAT_BYTES = 40,
    FLAGS_AT = STAT_BYTES + 20,
    HAS_MORE_FLAGS = 0x40,
    ALIGNMENT = 8,
    COMPRESSED_NAMES_VERSION = 4,
    MORE_DIGITS = 0x80,
};

static uint32_t number_at(const unsigned char *bytes) {
    uint32_t number = 0;
    memcpy(&number, bytes, sizeof number);
    return be32toh(number);
}

struct entry {
    size_t start;
    size_t end;
    size_t dropped; /* in a compressed index: how many bytes at the end of the name before are not in this */
    const char *name; /* or the rest of it */
};

static bool is_index(const unsigned char *bytes, size_t length) {
    return length >= HEADER_BYTES && memcmp(bytes, "DIRC", 4) == 0;
}

static bool is_compressed(const unsigned char *bytes) {
    return number_at(bytes + 4) == COMPRESSED_NAMES_VERSION;
}

/* Moves on to the entry that starts at the end of this one. Returns false if that is malformed. */
static bool next_entry(const unsigned char *bytes, size_t length, struct entry *entry) {
    const size_t at = entry->end;
    if (at + FLAGS_AT + 4 >= length || number_at(bytes + at + MODE_AT) > UINT16_MAX) {
        return false;
    }
    size_t name = at + FLAGS_AT + (bytes[at + FLAGS_AT] & HAS_MORE_FLAGS ? 4 : 2);
    size_t dropped = 0;
    for (bool has_more = is_compressed(bytes); has_more && name < length; name++) {
        has_more = bytes[name] & MORE_DIGITS;
        dropped = dropped * MORE_DIGITS + bytes[name] % MORE_DIGITS + has_more;
    }
    const unsigned char *end = memchr(bytes + name, '\0', length - name);
    if (!end) {
        return false;
    }
    size_t size = (size_t)(end + 1 - bytes) - at;
    size = is_compressed(bytes) ? size : (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    *entry = (struct entry){at, at + size, dropped, (const char *)bytes + name};
    return entry->end <= length;
}

size_t git_index_strip(unsigned char *bytes, size_t length) {
    if (!is_index(bytes, length)) {
        return 0;
    }
    struct entry entry = {.end = HEADER_BYTES};
    for (uint32_t count = number_at(bytes + 8); count > 0; count--) {
        if (!next_entry(bytes, length, &entry)) {
            return 0;
        }
        memset(bytes + entry.start, 0, MODE_AT);
        memset(bytes + entry.start + MODE_AT + 4, 0, STAT_BYTES - MODE_AT - 4);
    }
    return entry.end;
}

const char *git_index_find(struct arena *arena, const unsigned char *bytes, size_t length, const char *name) {
    struct entry entry = {.end = HEADER_BYTES};
    struct text current = {0};
    bool is_found = false;
    for (uint32_t count = is_index(bytes, length) ? number_at(bytes + 8) : 0;
         count > 0 && !is_found && next_entry(bytes, length, &entry) && entry.dropped <= current.length;
         count--) {
        current.length = is_compressed(bytes) ? current.length - entry.dropped : 0;
        text_add(&current, entry.name);
        is_found = current.length == strlen(name) && memcmp(text_string(&current), name, current.length) == 0;
    }
    text_free(&current);
    const char *hash = is_found ? "" : NULL;
    for (size_t at = STAT_BYTES; is_found && at < FLAGS_AT; at++) {
        hash = arena_printf(arena, "%s%02x", hash, bytes[entry.start + at]);
    }
    return hash;
}
