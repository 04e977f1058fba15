/* A config file's text, and the tree that both readers make of it. */
#pragma once

#include <cjson/cJSON.h>
#include <errno.h>
#include <stdbool.h>

#include "policy/base/arena.h"
#include "policy/base/error.h"

enum { DOCUMENT_MAX_BYTES = 4 << 20, DOCUMENT_MAX_DEPTH = 32 };

struct repeat {
    const char *key;
    int line;     /* of the value that a later one replaced */
    bool of_maps; /* one of the two values is a map, so other rules than this key's are lost */
};

struct document {
    const char *file;
    const char *text; /* UTF-8 without a BOM, with \n or \r\n at the end of lines */
    cJSON *root;
    struct repeat *repeats;
    size_t repeat_count;
    const char *warning; /* from a reader, with file and line; or NULL */
};

/* Reads and decodes a file. -ENOENT if there is none. */
int document_read(struct document *document, struct arena *arena, const char *file, struct error *error);
/* Sets the text from a file's bytes, which it may change. A NUL must follow them. */
int document_decode(struct document *document, struct arena *arena, char *bytes, size_t length,
                    struct error *error);

/* The readers. Each sets `root`, which the caller deletes, also after a failure. */
int jsonc_parse(struct document *document, struct arena *arena, struct error *error);
/* Only `permission` is taken from an agent's Markdown file. */
int frontmatter_parse(struct document *document, struct arena *arena, struct error *error);

/* For the readers: as in JavaScript, a repeated key keeps its first position and takes its last value. */
void document_fold_repeats(struct document *document, struct arena *arena, cJSON *item);

/* The line of a member's key, kept in a field that cJSON has no use for. */
static inline int document_line(const cJSON *item) {
    return item->valueint;
}

__attribute__((format(printf, 4, 5))) void document_describe(const struct document *document, int line,
                                                             struct error *error, const char *format, ...);
/* Describes a fault as "FILE:LINE: cause" and yields -EINVAL. */
#define document_fail(...) (document_describe(__VA_ARGS__), -EINVAL)
