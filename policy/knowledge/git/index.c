#include "policy/knowledge/git/index.h"

#include <endian.h>
#include <stdint.h>
#include <string.h>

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

size_t git_index_strip(unsigned char *bytes, size_t length) {
    if (length < HEADER_BYTES || memcmp(bytes, "DIRC", 4) != 0) {
        return 0;
    }
    const bool is_compressed = number_at(bytes + 4) == COMPRESSED_NAMES_VERSION;
    size_t at = HEADER_BYTES;
    for (uint32_t count = number_at(bytes + 8); count > 0; count--) {
        if (at + FLAGS_AT + 4 >= length || number_at(bytes + at + MODE_AT) > UINT16_MAX) {
            return 0;
        }
        memset(bytes + at, 0, MODE_AT);
        memset(bytes + at + MODE_AT + 4, 0, STAT_BYTES - MODE_AT - 4);
        size_t name = at + FLAGS_AT + (bytes[at + FLAGS_AT] & HAS_MORE_FLAGS ? 4 : 2);
        /* A compressed name starts with how much of the one before to drop. */
        while (is_compressed && name < length && (bytes[name++] & MORE_DIGITS)) {
        }
        const unsigned char *end = memchr(bytes + name, '\0', length - name);
        if (!end) {
            return 0;
        }
        size_t size = (size_t)(end + 1 - bytes) - at;
        at += is_compressed ? size : (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    }
    return at <= length ? at : 0;
}
