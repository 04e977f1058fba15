#include "policy/config/document.h"

#include <iconv.h>
#include <stdint.h>
#include <string.h>

#include "policy/base/file.h"
#include "policy/base/table.h"
#include "policy/base/text.h"

void document_describe(const struct document *document, int line, struct error *error, const char *format,
                       ...) {
    struct text cause = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vaddf(&cause, format, arguments);
    va_end(arguments);
    if (line > 0) {
        error_describe(error, "%s:%d: %s", document->file, line, text_string(&cause));
    } else {
        error_describe(error, "%s: %s", document->file, text_string(&cause));
    }
    text_free(&cause);
}

static bool from_utf16(struct arena *arena, char **bytes, size_t *length) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1) {
        return false;
    }
    size_t room = 2 * *length;
    char *start = arena_alloc(arena, room + 1);
    char *end = start;
    bool converted = iconv(converter, bytes, length, &end, &room) != (size_t)-1;
    iconv_close(converter);
    *bytes = start;
    *length = (size_t)(end - start);
    return converted;
}

int document_decode(struct document *document, struct arena *arena, char *bytes, size_t length,
                    struct error *error) {
    bool utf16 = starts_with(bytes, "\xFF\xFE") || starts_with(bytes, "\xFE\xFF");
    if ((utf16 && !from_utf16(arena, &bytes, &length)) || strlen(bytes) != length) {
        return document_fail(document, 0, error, "the file has NUL bytes or broken UTF-16; save it as UTF-8");
    }
    while (starts_with(bytes, "\xEF\xBB\xBF")) {
        bytes += 3;
    }
    for (char *at = bytes; (at = strchr(at, '\r')); at++) {
        if (at[1] != '\n') {
            *at = '\n';
        }
    }
    document->text = bytes;
    return 0;
}

int document_read(struct document *document, struct arena *arena, const char *file, struct error *error) {
    *document = (struct document){.file = file};
    char *bytes = NULL;
    size_t length = 0;
    int result = file_read(arena, file, DOCUMENT_MAX_BYTES, &bytes, &length);
    if (result == -ENOENT || result == -ENOTDIR) {
        return -ENOENT;
    }
    if (result == -EFBIG) {
        return document_fail(document, 0, error, "the file is larger than %d MiB", DOCUMENT_MAX_BYTES >> 20);
    }
    if (result < 0) {
        return document_fail(document, 0, error, "cannot read it: %s", strerror(-result));
    }
    return document_decode(document, arena, bytes, length, error);
}

void document_fold_repeats(struct document *document, struct arena *arena, cJSON *item) {
    struct table keys = {0};
    for (cJSON *member = item->child, *next; member; member = next) {
        next = member->next;
        document_fold_repeats(document, arena, member);
        if (!member->string || (member == item->child && !next)) {
            continue;
        }
        struct table_entry *known = table_put(&keys, arena, member->string);
        if (known->value) {
            ARENA_PUSH(arena, document->repeats, document->repeat_count,
                       (struct repeat){known->key, document_line(known->value),
                                       ((cJSON *)known->value)->child || member->child});
            cJSON_ReplaceItemViaPointer(item, known->value, cJSON_DetachItemViaPointer(item, member));
        }
        known->value = member;
    }
}
