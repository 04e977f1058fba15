#include "supervisor/monitor/git/staged.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/decide/files/git_rules.h"
#include "policy/knowledge/git/index.h"
#include "policy/knowledge/git/layout.h"
#include "supervisor/git/parser.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/kernel/hash_set.h"
#include "supervisor/monitor/git/copy.h"
#include "supervisor/monitor/paths/permit.h"
#include "supervisor/monitor/paths/served.h"

/*
 * A command can stage a guess at the content, and learn whether it was right. So a file is compared only
 * until it first differs, which then asks.
 */
static pthread_mutex_t comparing = PTHREAD_MUTEX_INITIALIZER;
static struct hash_set differing;

/* An index that the command may not read would vouch for content that it cannot have. */
static const char *hash_in_index(struct call *call, const char *tree, const char *name) {
    const char *git_dir = git_dir_named(call->arena, tree);
    struct target index = {.real = git_dir ? path_join(call->arena, git_dir, GIT_INDEX_NAME) : NULL,
                           .exists = true,
                           .parent = -1};
    AUTO_FD int handle = index.fd =
        index.real ? handle_open(AT_FDCWD, index.real, 0, RESOLVE_NO_SYMLINKS) : -1;
    struct git_copy copy;
    if (handle < 0 || handle_stat(handle, "", &index.info) < 0 ||
        permit_weigh(call, &index, ACCESS_READ).ruling.deciding.action != ACTION_ALLOW ||
        git_copy_read(call->arena, handle, &copy) < 0) {
        return NULL;
    }
    return git_index_find(call->arena, (const unsigned char *)copy.bytes.data, copy.bytes.length, name);
}

static const char *staged_hash(struct call *call, const char *real) {
    for (const char *tree = real; tree[1];) {
        tree = path_parent(call->arena, tree);
        if (access(path_join(call->arena, tree, ".git"), F_OK) == 0) {
            return hash_in_index(call, tree, path_below(real, tree));
        }
    }
    return NULL;
}

static bool is_wanted_by_git(struct call *call, const struct target *file) {
    const struct places *places = call->plan->places;
    if (!path_below(file->real, places->work_tree ? places->work_tree : places->project)) {
        return false;
    }
    const struct ruling ruling = permit_weigh(call, file, ACCESS_READ).ruling;
    if (!git_may_read_if_staged(&ruling) || authorize_is_approved(&call->auth, &ruling)) {
        return false;
    }
    /* A search would print the file's lines, and can do without it. */
    const char *subcommand = authorize_git_subcommand(&call->auth);
    return subcommand && !same_text(subcommand, "grep");
}

int staged_open(struct call *call, const struct target *file) {
    const char *staged = is_wanted_by_git(call, file) ? staged_hash(call, file->real) : NULL;
    struct git_copy copy;
    if (!staged || git_copy_read(call->arena, file->fd, &copy) < 0) {
        return -ENOENT;
    }
    const uint64_t identity = hash_file(0, &file->info);
    pthread_mutex_lock(&comparing);
    bool is_same =
        !hash_set_has(&differing, identity) &&
        same_text(staged, git_hash_blob(call->arena, call->plan->places, copy.bytes.data, copy.bytes.length));
    if (!is_same) {
        hash_set_add(&differing, identity);
    }
    pthread_mutex_unlock(&comparing);
    return is_same ? served_copy(copy.bytes.data, copy.bytes.length) : -ENOENT;
}
