#include "supervisor/journal/store/attributes.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>

#include "policy/base/text.h"
#include "supervisor/journal/store/format.h"
#include "supervisor/kernel/handle.h"

static const char DIGITS[] = "0123456789abcdef";

/* The others are the system's to set, such as an SELinux label. */
static bool is_kept(const char *name) {
    return starts_with(name, "user.") || starts_with(name, "system.posix_acl_");
}

static const char *to_hex(struct arena *arena, const char *bytes, size_t length) {
    char *hex = arena_alloc(arena, 2 * length + 1);
    for (size_t i = 0; i < length; i++) {
        hex[2 * i] = DIGITS[(unsigned char)bytes[i] >> 4];
        hex[2 * i + 1] = DIGITS[bytes[i] & 0xf];
    }
    return hex;
}

/* Reads up to the first byte that is no digit, and steps over that. A NUL follows the bytes. */
static const char *from_hex(struct arena *arena, const char **at, size_t *ret_length) {
    const size_t digits = strspn(*at, DIGITS);
    char *bytes = arena_alloc(arena, digits / 2 + 1);
    for (size_t i = 0; i < digits / 2; i++) {
        bytes[i] = (char)strtol((char[]){(*at)[2 * i], (*at)[2 * i + 1], '\0'}, NULL, 16);
    }
    *at += digits + ((*at)[digits] != '\0');
    *ret_length = digits / 2;
    return bytes;
}

static int by_text(const void *one, const void *other) {
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

/* The names of the attributes that are kept, sorted. Returns their number, or -errno. */
static long list_names(struct arena *arena, const char *path, bool follows, const char ***ret_names) {
    ssize_t (*list)(const char *, char *, size_t) = follows ? listxattr : llistxattr;
    ssize_t size = list(path, NULL, 0);
    char *all = size > 0 ? arena_alloc(arena, (size_t)size + 1) : NULL;
    if (size <= 0 || (size = list(path, all, (size_t)size)) < 0) {
        return size == 0 || errno == EOPNOTSUPP ? 0 : -errno;
    }
    size_t count = 0;
    for (const char *name = all; name < all + size; name += strlen(name) + 1) {
        if (is_kept(name)) {
            ARENA_PUSH(arena, *ret_names, count, name);
        }
    }
    if (count > 1) {
        qsort(*ret_names, count, sizeof **ret_names, by_text);
    }
    return (long)count;
}

const char *attributes_read(struct arena *arena, int folder, const char *name) {
    const bool follows = !name[0];
    const char *path = arena_printf(arena, "%s%s%s", handle_link(folder).path, follows ? "" : "/", name);
    const char **names = NULL;
    const long count = list_names(arena, path, follows, &names);
    ssize_t (*get)(const char *, const char *, void *, size_t) = follows ? getxattr : lgetxattr;
    const char *text = count < 0 ? NULL : "";
    for (long i = 0; text && names && i < count; i++) {
        ssize_t size = get(path, names[i], NULL, 0);
        char *value = arena_alloc(arena, size > 0 ? (size_t)size : 1);
        size = size > 0 ? get(path, names[i], value, (size_t)size) : size;
        text = size < 0 ? NULL
                        : arena_printf(arena, "%s%s=%s\n", text, to_hex(arena, names[i], strlen(names[i])),
                                       to_hex(arena, value, (size_t)size));
        text = text && strlen(text) < JOURNAL_MAX_PATH ? text : NULL;
    }
    return text;
}

int attributes_write(struct arena *arena, int handle, const char *text) {
    const struct handle_link link = handle_link(handle);
    const char **names = NULL;
    const long count = list_names(arena, link.path, true, &names);
    int result = count < 0 ? (int)count : 0;
    for (long i = 0; result == 0 && names && i < count; i++) {
        result = removexattr(link.path, names[i]) < 0 ? -errno : 0;
    }
    /* An ACL sets the mode, which may then forbid setting the others, so it comes second. */
    for (int pass = 0; pass < 2; pass++) {
        for (const char *at = text; result == 0 && *at;) {
            size_t length = 0;
            const char *name = from_hex(arena, &at, &length);
            const char *value = from_hex(arena, &at, &length);
            if (is_kept(name) && starts_with(name, "user.") == (pass == 0)) {
                result = setxattr(link.path, name, value, length, 0) < 0 ? -errno : 0;
            }
        }
    }
    return result;
}
