#include "supervisor/monitor/git/drafts.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/kernel/real_name.h"
#include "supervisor/monitor/call/wait.h"
#include "supervisor/monitor/paths/made.h"
#include "supervisor/monitor/recording/recording.h"

struct git_draft {
    struct git_draft *next;
    int file; /* a handle on the one on the disk, which follows it through renames */
    /* Each writer's descriptor holds a shared flock, which the kernel drops with its last copy. */
    int memory;
    bool is_new;
    bool is_withheld; /* judged but for its `exec` lines */
    bool is_asked;    /* a prompt about it is open */
};

static struct git_draft *find(const struct git_drafts *drafts, int handle) {
    struct statx wanted;
    struct git_draft *draft = handle_stat(handle, "", &wanted) < 0 ? NULL : drafts->first;
    for (struct statx info;
         draft && !(handle_stat(draft->file, "", &info) == 0 && same_file(&info, &wanted));) {
        draft = draft->next;
    }
    return draft;
}

static void release(struct git_draft *draft) {
    close_fd(&draft->file);
    close_fd(&draft->memory);
    free(draft);
}

static struct git_draft *start(struct git_drafts *drafts, int handle, const struct git_copy *copy) {
    struct git_draft *draft = must_realloc(NULL, sizeof *draft);
    *draft = (struct git_draft){.next = drafts->first,
                                .file = handle_reopen(handle, O_PATH, 0),
                                .memory = memfd_create("permwrap-draft", MFD_CLOEXEC)};
    if (draft->file < 0 || draft->memory < 0 ||
        file_write_all(draft->memory, copy->bytes.data, copy->bytes.length) < 0 ||
        fchown(draft->memory, geteuid() ? (uid_t)-1 : copy->info.st_uid,
               geteuid() ? (gid_t)-1 : copy->info.st_gid) < 0 ||
        fchmod(draft->memory, (copy->info.st_mode & ACCESSPERMS) | S_IWUSR) < 0) {
        release(draft);
        return NULL;
    }
    drafts->first = draft;
    drafts->count++;
    return draft;
}

int git_draft_open(struct git_drafts *drafts, struct arena *arena, int handle, int flags, bool is_new) {
    bool writes = (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC);
    pthread_mutex_lock(&drafts->lock);
    struct git_draft *draft = find(drafts, handle);
    struct git_copy copy;
    int fd = draft || !writes ? -ENOENT : git_copy_read(arena, handle, &copy);
    bool starts = fd == 0;
    if (starts && !(draft = start(drafts, handle, &copy))) {
        fd = -ENOMEM;
    }
    if (draft) {
        fd = handle_reopen(draft->memory, flags & (O_ACCMODE | O_APPEND | O_TRUNC | O_NONBLOCK), 0);
    }
    if (draft && starts) {
        draft->is_new = is_new;
        fchmod(draft->memory, copy.info.st_mode & ACCESSPERMS);
    }
    if (draft && fd >= 0 && writes) {
        draft->is_withheld = false;
        flock(fd, LOCK_SH | LOCK_NB);
    }
    pthread_mutex_unlock(&drafts->lock);
    return fd;
}

int git_draft_read(struct git_drafts *drafts, struct arena *arena, int handle, struct git_copy *ret_copy) {
    pthread_mutex_lock(&drafts->lock);
    const struct git_draft *draft = find(drafts, handle);
    int result = git_copy_read(arena, draft ? draft->memory : handle, ret_copy);
    pthread_mutex_unlock(&drafts->lock);
    return result;
}

struct git_bytes git_draft_safe_part(const struct git_review *review, const struct git_entry *entry,
                                     struct git_bytes before, struct git_bytes after) {
    struct git_settings kept;
    return entry->file == GIT_FILE_TODO &&
                   git_settings_of(review->arena, review->auth->plan->places, entry->file, before, &kept) == 0
               ? git_todo_without_execs(review->arena, after, &kept)
               : after;
}

static void withhold(struct git_drafts *drafts, int folder, const char *name, const struct git_copy *whole) {
    AUTO_FD int handle = handle_open(folder, name, O_NOFOLLOW, 0);
    struct git_draft *draft = handle < 0 ? NULL : start(drafts, handle, whole);
    if (draft) {
        draft->is_withheld = true;
    }
}

void git_draft_withhold(struct git_drafts *drafts, int folder, const char *name,
                        const struct git_copy *whole) {
    pthread_mutex_lock(&drafts->lock);
    withhold(drafts, folder, name, whole);
    pthread_mutex_unlock(&drafts->lock);
}

/* The count of its links does not tell, since the undo journal may hold one. */
static bool is_removed(const struct git_draft *draft) {
    struct arena arena = {0};
    struct statx info;
    const char *name = NULL;
    bool removed =
        handle_stat(draft->file, "", &info) < 0 || real_name(draft->file, &info, &arena, &name) != 0;
    arena_free(&arena);
    return removed;
}

static int install(struct git_drafts *drafts, const struct git_draft *draft, struct git_review *review,
                   int folder, const char *real, bool is_last) {
    struct git_copy old;
    struct git_copy whole;
    git_tracker_survey(review->tracker, real);
    const struct git_entry entry = git_entry_at(review, real, NULL);
    if (git_copy_read(review->arena, draft->file, &old) < 0 ||
        git_copy_read(review->arena, draft->memory, &whole) < 0) {
        authorize_refuse(review->auth, arena_printf(review->arena, "writing %s", real),
                         "it is unreadable or larger than 16 MiB, so its content cannot be judged", false);
        return -EACCES;
    }
    struct git_copy safe = whole;
    safe.bytes = is_last ? whole.bytes : git_draft_safe_part(review, &entry, old.bytes, whole.bytes);
    /* Under any other name, only the empty file was allowed there. */
    int result = git_file_has_settings(entry.file) || entry.file == GIT_FILE_HOOK
                     ? git_review_bytes(review, &entry, old.bytes, safe.bytes)
                 : entry.file ? git_review_name(review, real)
                              : 0;
    if (result < 0 || (result = git_review_record(review)) < 0) {
        return result;
    }
    struct journal_step step;
    record_own_change(review->auth->plan, review->arena, &step, folder, real, false);
    if ((result = (int)record_end(&step, git_copy_install(&safe, folder, path_basename(real), 0))) < 0) {
        authorize_refuse(review->auth, arena_printf(review->arena, "writing %s", real), strerror(-result),
                         false);
        return result;
    }
    git_review_finish(review, real);
    if (safe.bytes.length != whole.bytes.length) {
        withhold(drafts, folder, path_basename(real), &whole);
    }
    return 0;
}

/* Returns NEEDS_PROMPT, or else has finished with the draft. With `is_refused`, the prompt is over. */
static int conclude(struct git_drafts *drafts, struct made *made, struct git_draft *draft,
                    struct authorization *auth, bool is_last, bool is_refused) {
    char *real = NULL;
    if (!is_removed(draft) && handle_read_link(draft->file, auth->arena, &real) == 0) {
        AUTO_FD int folder =
            handle_open(AT_FDCWD, path_parent(auth->arena, real), O_DIRECTORY, RESOLVE_NO_SYMLINKS);
        struct git_review review = git_review_for(auth);
        int result = is_refused ? -EACCES : install(drafts, draft, &review, folder, real, is_last);
        if (result == NEEDS_PROMPT) {
            return result;
        }
        struct statx old;
        if (result == 0 && handle_stat(draft->file, "", &old) == 0) {
            made_note_replacement(made, &old, folder, path_basename(real));
        } else if (result < 0 && draft->is_new) {
            struct journal_step step;
            record_own_change(auth->plan, auth->arena, &step, folder, real, true);
            record_end(&step, unlinkat(folder, path_basename(real), 0));
        }
        drafts->has_refused |= result < 0;
    }
    struct git_draft **link = &drafts->first;
    while (*link != draft) {
        link = &(*link)->next;
    }
    *link = draft->next;
    release(draft);
    drafts->count--;
    return 0;
}

static bool is_closed(const struct git_draft *draft) {
    return flock(draft->memory, LOCK_EX | LOCK_NB) == 0 && flock(draft->memory, LOCK_UN) == 0;
}

static struct git_draft *next_due(const struct git_drafts *drafts, bool is_last) {
    struct git_draft *draft = drafts->first;
    while (draft &&
           (draft->is_asked || !(is_removed(draft) || (draft->is_withheld ? is_last : is_closed(draft))))) {
        draft = draft->next;
    }
    return draft;
}

/* Without a `call`, the command has ended. No lock is held during a prompt. */
static void settle(struct shared *shared, struct authorization *auth, struct call *call) {
    struct git_drafts *drafts = shared->git_drafts;
    /* A worker that has handed a draft over may not have closed its own descriptor yet. */
    locks_await_handovers(&shared->locks);
    struct git_draft *draft = NULL;
    for (int answer = 0;; answer = call ? wait_for_answer(call) : authorize_ask(auth)) {
        pthread_rwlock_rdlock(&shared->locks.names);
        pthread_mutex_lock(&drafts->lock);
        for (draft = draft ? draft : next_due(drafts, !call);
             draft && conclude(drafts, shared->made, draft, auth, !call, answer < 0) != NEEDS_PROMPT;
             answer = 0) {
            draft = next_due(drafts, !call);
            auth->ask_count = 0;
            auth->asks = NULL;
        }
        if (draft) {
            draft->is_asked = true;
        }
        pthread_mutex_unlock(&drafts->lock);
        pthread_rwlock_unlock(&shared->locks.names);
        if (!draft) {
            break;
        }
    }
    authorize_report(auth, 0);
}

void git_drafts_settle_before(struct call *call) {
    if (call->shared->git_drafts->count > 0) {
        settle(call->shared, &call->auth, call);
    }
}

bool git_drafts_settle(const struct run_plan *plan, struct shared *shared, bool parent_waits) {
    if (shared->git_drafts->count > 0) {
        struct arena arena = {0};
        struct authorization auth =
            authorization_for(plan, &shared->ancestry, &arena, parent_waits ? getppid() : getpid());
        auth.caller.program_sought = true; /* the writer has gone */
        settle(shared, &auth, NULL);
        arena_free(&arena);
    }
    return !shared->git_drafts->has_refused;
}
