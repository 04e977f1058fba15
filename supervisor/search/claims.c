/* A claim is a read lock on a byte of the file that renames lock too, at a hash of the path. */
#include "supervisor/search/claims.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "policy/base/path.h"
#include "policy/base/table.h"

static struct flock byte_of(uint64_t key, enum claimant claimant, short type) {
    return (struct flock){
        .l_type = type, .l_whence = SEEK_SET, .l_start = (off_t)((key >> 3 << 1) + claimant), .l_len = 1};
}

struct claims claims_open(const struct places *places, enum claimant claimant) {
    return (struct claims){
        claimant,
        .file = open(places->rename_locks, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR)};
}

/* A key says whose own path it is. The other kind locks it as a folder above its path. */
static bool add_key(struct claims *claims, struct arena *arena, enum claimant owner, const char *real) {
    uint64_t key = table_hash(arena_printf(arena, "%u%s", owner, real));
    struct flock byte = byte_of(key, claims->claimant, F_RDLCK);
    ARENA_PUSH(arena, claims->keys, claims->count, key);
    return fcntl(claims->file, F_OFD_SETLK, &byte) == 0;
}

static enum claimant other_than(enum claimant claimant) {
    return claimant == CLAIM_TO_SEARCH ? CLAIM_TO_MOVE : CLAIM_TO_SEARCH;
}

bool claims_add(struct claims *claims, struct arena *arena, const char *real) {
    bool added = add_key(claims, arena, claims->claimant, real);
    for (; added && real[1]; real = path_parent(arena, real)) {
        added = add_key(claims, arena, other_than(claims->claimant), real);
    }
    return added;
}

bool claims_are_contested(const struct claims *claims) {
    for (size_t i = 0; i < claims->count; i++) {
        struct flock byte = byte_of(claims->keys[i], other_than(claims->claimant), F_WRLCK);
        if (fcntl(claims->file, F_OFD_GETLK, &byte) < 0 || byte.l_type != F_UNLCK) {
            return true;
        }
    }
    return false;
}
