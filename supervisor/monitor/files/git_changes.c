#include "supervisor/monitor/files/git_changes.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/monitor/files/rename_lock.h"
#include "supervisor/monitor/git/folders.h"
#include "supervisor/monitor/git/staged.h"
#include "supervisor/monitor/paths/permit.h"
#include "supervisor/monitor/recording/recording.h"

static bool could_be_git_dir(void *context, struct arena *arena, const char *folder) {
    (void)arena;
    return git_tracker_guards(context, folder);
}

/*
 * A folder must not become a git directory between the finding that it is none and the write. So those
 * writes, and the ones that can make it one, take turns in all runs of the project.
 */
static int classify(struct call *call, struct git_change *change, const char *real) {
    struct git_review *review = &change->review;
    git_tracker_survey(review->tracker, real);
    change->entry = git_entry_at(review, real, NULL);
    const char *folder = NULL;
    enum git_file by_name =
        git_file_at(call->arena, real, (struct git_dir_test){could_be_git_dir, review->tracker}, &folder);
    bool may_race = call->row->operation == OP_SYMLINK || git_is_marker(path_basename(real))
                        ? git_tracker_guards(review->tracker, path_parent(call->arena, real))
                        : by_name && by_name != change->entry.file;
    if (!may_race || call->attempt.holds_git) {
        return 0;
    }
    const char *key =
        arena_printf(call->arena, "a git directory of project %s", call->plan->places->project_key);
    int result = rename_lock(call, key, key);
    call->attempt.holds_git = result == 0;
    change->entry = git_entry_at(review, real, NULL);
    return result;
}

int git_change_begin(struct call *call, struct target *to, struct git_change *ret_change) {
    *ret_change = (struct git_change){.call = call, .to = to, .review = git_review_for(&call->auth)};
    int result = classify(call, ret_change, to->real);
    bool opens = call->row->operation == OP_OPEN || call->row->operation == OP_OPENAT2;
    bool may_be_template = opens && git_template_of(&ret_change->review, &ret_change->entry);
    ret_change->needs_draft = may_be_template || git_file_has_settings(ret_change->entry.file);
    to->git_effect = may_be_template ? GIT_EFFECT_NONE : GIT_EFFECT_JUDGED;
    return result;
}

static int permit_marker(struct git_change *change, mode_t mode) {
    struct git_review *review = &change->review;
    const char *name = path_basename(change->entry.real);
    if (!git_is_marker(name) || (S_ISDIR(mode) && change->entry.file == GIT_FILE_COMMONDIR)) {
        return 0;
    }
    const char *folder = path_parent(review->arena, change->entry.real);
    if (!git_tracker_guards(review->tracker, folder) ||
        git_tracker_is_git_dir(review->tracker, review->arena, folder) ||
        !git_entry_completes(review->arena, folder, name)) {
        return 0;
    }
    change->matters = true;
    return git_review_new_git_dir(review, folder);
}

/* For all but folders, symlinks and files with settings. A hook has been asked about by its name. */
static int permit_other(struct git_change *change) {
    enum git_file file = change->entry.file;
    return git_file_has_settings(file) || file == GIT_FILE_TARGET
               ? git_review_name(&change->review, change->entry.real)
               : 0;
}

static int conclude(struct git_change *change, int result) {
    return result < 0 ? result : git_review_record(&change->review);
}

int git_change_permit_new(struct git_change *change, mode_t mode, const char *link_text) {
    const struct git_entry *entry = &change->entry;
    if (link_text) {
        change->entry = git_entry_of_link(&change->review, entry->real, NULL);
    }
    int result = permit_marker(change, mode);
    if (!authorize_goes_on(result) || entry->file == GIT_FILE_HOOK) {
        return conclude(change, result);
    }
    change->matters |= entry->file == GIT_FILE_DOT_GIT || (link_text && entry->file);
    if ((S_ISDIR(mode) || S_ISREG(mode)) && entry->file == GIT_FILE_DOT_GIT) {
        /* The user's configs name files in its work tree from now on. */
        result = authorize_worse(result, git_review_trees_of(&change->review, entry->real, entry->real));
    } else if (link_text) {
        result = authorize_worse(result, git_review_symlink(&change->review, entry, link_text));
    } else if (!S_ISDIR(mode) && !(S_ISREG(mode) && git_file_has_settings(entry->file))) {
        result = authorize_worse(result, permit_other(change));
    }
    return conclude(change, result);
}

static int handle_of(struct call *call, const struct target *file) {
    return file->fd >= 0 ? file->fd : call_own(call, handle_open(file->parent, file->name, O_NOFOLLOW, 0));
}

static bool may_read(struct call *call, const struct target *file) {
    const struct verdict verdict = permit_weigh(call, file, ACCESS_READ);
    return verdict.ruling.deciding.action == ACTION_ALLOW ||
           authorize_is_approved(&call->auth, &verdict.ruling);
}

static int permit_content(struct git_change *change, const struct target *from) {
    struct call *call = change->call;
    struct git_copy old = {.bytes = {"", 0}};
    int result = git_draft_read(call->shared->git_drafts, call->arena, handle_of(call, from), &change->whole);
    if (result < 0) {
        call_refuse(call, arena_printf(call->arena, "writing %s", change->entry.real),
                    "it is unreadable or larger than 16 MiB, so its content cannot be judged", false);
        return -EACCES;
    }
    /* The outcome would tell of the old content. */
    bool knows_old = change->to->exists && may_read(call, change->to) &&
                     git_copy_read(call->arena, handle_of(call, change->to), &old) == 0;
    old.bytes = knows_old ? old.bytes : (struct git_bytes){"", 0};
    change->copies = true;
    change->safe = change->whole;
    change->safe.bytes = git_draft_safe_part(&change->review, &change->entry, old.bytes, change->whole.bytes);
    change->is_same = knows_old && change->entry.file != GIT_FILE_TODO &&
                      old.info.st_mode == change->whole.info.st_mode &&
                      old.bytes.length == change->whole.bytes.length &&
                      memcmp(old.bytes.data, change->whole.bytes.data, old.bytes.length) == 0;
    change->matters |= !change->is_same;
    return change->is_same ? 0
                           : git_review_bytes(&change->review, &change->entry, old.bytes, change->safe.bytes);
}

/* Under a second name, a config could be written unseen. `cp -al` of a repository works all the same. */
static void copy_in_place_of_link(struct git_change *change, const struct target *from) {
    struct call *call = change->call;
    if (call->row->operation == OP_LINK && from->real[0] == '/' && may_read(call, from)) {
        git_tracker_survey(change->review.tracker, from->real);
        change->copies = git_file_has_settings(git_entry_at(&change->review, from->real, NULL).file) &&
                         git_draft_read(call->shared->git_drafts, call->arena, from->fd, &change->whole) == 0;
        change->safe = change->whole;
    }
}

int git_change_permit_move(struct git_change *change, const struct target *from) {
    const struct git_entry *entry = &change->entry;
    mode_t mode = from->info.stx_mode;
    if (S_ISLNK(mode) || S_ISDIR(mode)) {
        change->entry = git_entry_of_link(&change->review, entry->real, NULL);
    }
    int result = permit_marker(change, mode);
    if (!authorize_goes_on(result)) {
        return result;
    }
    if (S_ISDIR(mode)) {
        change->matters = true;
        result = authorize_worse(result, git_review_move(&change->review, from->real, entry));
    } else if (S_ISLNK(mode) && entry->file && entry->file != GIT_FILE_HOOK) {
        change->matters = true;
        result = authorize_worse(
            result, git_review_symlink_at(&change->review, entry, handle_of(change->call, from), ""));
    } else if (S_ISREG(mode) && git_file_has_settings(entry->file)) {
        result = authorize_worse(result, permit_content(change, from));
    } else {
        result = authorize_worse(result, permit_other(change));
        copy_in_place_of_link(change, from);
    }
    return conclude(change, result);
}

/* To the journal, a copy that takes a file's name is that file with other content. */
static int install_copy(const struct git_change *change, unsigned flags) {
    const struct target *to = change->to;
    struct journal_step step;
    int result = to->exists ? record_change(change->call, &step, to, STEP_CONTENT | STEP_REPLACES)
                            : record_addition(change->call, &step, to, NULL);
    return result < 0 ? result
                      : (int)record_end(&step, git_copy_install(&change->safe, to->parent, to->name, flags));
}

static int exchange_copy(const struct git_change *change, const struct target *from) {
    const struct target *to = change->to;
    struct journal_step step;
    int result = (int)record_end(&step, record_change(change->call, &step, from, STEP_CONTENT));
    result = result < 0 ? result : record_move(change->call, &step, from, to, true);
    step.how |= STEP_REPLACES;
    return result < 0 ? result
                      : (int)record_end(&step, git_copy_exchange(&change->safe, to->parent, to->name,
                                                                 from->parent, from->name));
}

int git_change_install(const struct git_change *change, unsigned flags, const struct target *exchanged) {
    const struct target *to = change->to;
    int result = exchanged         ? exchange_copy(change, exchanged)
                 : change->is_same ? 0
                                   : install_copy(change, flags);
    if (result == 0 && change->safe.bytes.length != change->whole.bytes.length) {
        git_draft_withhold(change->call->shared->git_drafts, to->parent, to->name, &change->whole);
    }
    return result;
}

void git_change_end(struct git_change *change) {
    if (change->matters || change->entry.file == GIT_FILE_HOOK) {
        git_review_finish(&change->review, change->entry.real);
    }
}

int git_open_existing(struct call *call, struct target *file, int flags) {
    struct git_drafts *drafts = call->shared->git_drafts;
    bool writes = (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC);
    if (!S_ISREG(file->info.stx_mode) || file->real[0] != '/' || file->removed) {
        return -ENOENT;
    }
    int staged = writes ? -ENOENT : staged_open(call, file);
    if (staged != -ENOENT || (!writes && drafts->count == 0)) {
        return staged;
    }
    struct git_change change = {.review = git_review_for(&call->auth)};
    int result = writes ? classify(call, &change, file->real) : 0;
    if (result < 0) {
        return result;
    }
    /* A draft starts as a copy, and can be read through /proc. */
    if (writes ? !git_file_has_settings(change.entry.file) || !may_read(call, file) : !may_read(call, file)) {
        return -ENOENT;
    }
    if (writes) {
        file->git_effect = GIT_EFFECT_JUDGED;
        result = (int)or_errno(syscall(SYS_faccessat2, file->fd, "", W_OK, AT_EMPTY_PATH | AT_EACCESS));
        result = result < 0 ? result : permit(call, file, ACCESS_WRITE);
    }
    result = result < 0 ? result : git_draft_open(drafts, call->arena, file->fd, flags, false);
    return writes && result == -ENOENT ? -EACCES : result;
}

int git_open_created(struct git_change *change, int fd, int flags) {
    git_change_end(change);
    if (!change->needs_draft || (flags & O_ACCMODE) == O_RDONLY) {
        return fd;
    }
    AUTO_FD int real = fd;
    return git_draft_open(change->call->shared->git_drafts, change->call->arena, real, flags, true);
}
