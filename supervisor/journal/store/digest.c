#include "supervisor/journal/store/digest.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/knowledge/git/index.h"

enum { SMALL_BYTES = 64 << 10, INDEX_BYTES = 64 << 20 };
/* The low bits of a digest. */
enum { IS_SET = 1, IS_INDEX = 2 };

static bool is_named_index(const char *name) {
    return strcmp(path_basename(name), GIT_INDEX_NAME) == 0;
}

uint32_t digest_read(int fd, const char *name, uint64_t size) {
    if (size == 0 || size > (is_named_index(name) ? INDEX_BYTES : SMALL_BYTES)) {
        return 0;
    }
    unsigned char *bytes = must_realloc(NULL, size);
    uint32_t digest = 0;
    if (pread(fd, bytes, size, 0) == (ssize_t)size) {
        size_t staged = is_named_index(name) ? git_index_strip(bytes, size) : 0;
        digest = journal_checksum(bytes, staged ? staged : size, 0) & ~(uint32_t)IS_INDEX;
        digest |= IS_SET | (staged ? IS_INDEX : 0U);
    }
    free(bytes);
    return digest;
}

uint32_t digest_of_index(int folder, const char *name, const struct file_state *state) {
    AUTO_FD int fd = S_ISREG(state->mode) && is_named_index(name)
                         ? openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)
                         : -1;
    return fd < 0 ? 0 : digest_read(fd, name, state->size);
}

bool digest_stages_the_same(uint32_t one, uint32_t other) {
    return one == other && (one & IS_INDEX);
}
