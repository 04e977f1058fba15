/* Compares drafts with their real files, asks about those that differ, and installs or saves them. */
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/monitor/files/agent_settings.h"
#include "supervisor/monitor/files/draft.h"

void draft_free(struct draft *draft) {
    close_fd(&draft->memory);
    close_fd(&draft->file);
    arena_free(&draft->arena);
    free(draft);
}

/* Whether the draft is the known content or, while it is open, may still become it. */
static bool is_unchanged(struct draft *draft, const struct stat *now, bool is_closed) {
    size_t length = (size_t)now->st_size;
    const struct content *known = &draft->known;
    if (length > known->length ||
        (is_closed && (length < known->length || (now->st_mode & ALLPERMS) != known->mode))) {
        return false;
    }
    char *bytes = must_realloc(NULL, length);
    bool is_same =
        pread(draft->memory, bytes, length, 0) == now->st_size && memcmp(bytes, known->bytes, length) == 0;
    free(bytes);
    return is_same;
}

static int copy_to(const struct draft *draft, int file, off_t size) {
    off_t offset = 0;
    ssize_t sent = lseek(file, 0, SEEK_SET);
    while (sent >= 0 && offset < size &&
           (sent = sendfile(file, draft->memory, &offset, (size_t)(size - offset))) > 0) {
    }
    return sent < 0 || ftruncate(file, offset) < 0 ? -errno : 0;
}

static void keep_times(const struct draft *draft, const struct stat *now) {
    futimens(draft->file, (const struct timespec[]){{.tv_nsec = UTIME_OMIT}, now->st_mtim});
}

static bool install(struct draft *draft, const struct stat *now) {
    int result = copy_to(draft, draft->file, now->st_size);
    mode_t mode = now->st_mode & ALLPERMS;
    if (result == 0 && mode != draft->known.mode && fchmod(draft->file, mode) < 0) {
        result = -errno;
    }
    if (result < 0) {
        report("cannot write the approved content to %s: %s", draft->real, strerror(-result));
    }
    keep_times(draft, now);
    draft->copied = *now;
    return result == 0;
}

static bool install_if_harmless(const struct run_plan *plan, struct draft *draft) {
    const char *text =
        agent_settings_read(plan, &draft->arena, draft->real, draft->known.bytes, draft->memory);
    return text && lseek(draft->file, 0, SEEK_SET) == 0 &&
           file_write_all(draft->file, text, strlen(text)) == 0 &&
           ftruncate(draft->file, (off_t)strlen(text)) == 0;
}

/* The writer was told that its write worked, so the bytes are kept. Its further writes fail. */
static void save_refused(const struct run_plan *plan, struct draft *draft) {
    fchmod(draft->memory, S_IRUSR | S_IWUSR);
    AUTO_FD int sealer = handle_reopen(draft->memory, O_WRONLY, 0);
    fcntl(sealer, F_ADD_SEALS, F_SEAL_FUTURE_WRITE | F_SEAL_GROW | F_SEAL_SHRINK);
    AUTO_FD int folder = handle_open(AT_FDCWD, plan->places->temp_dir, O_DIRECTORY, RESOLVE_NO_SYMLINKS);
    char *name = arena_printf(&draft->arena, "%s/refused-XXXXXX", handle_link(folder).path);
    AUTO_FD int copy = folder < 0 ? -1 : mkostemp(name, O_CLOEXEC);
    struct stat now;
    if (copy >= 0 && fstat(draft->memory, &now) == 0 && copy_to(draft, copy, now.st_size) == 0) {
        report("%s keeps its old content, so the command has failed; what was written is in %s/%s",
               draft->real, plan->places->temp_dir, path_basename(name));
    } else {
        report("%s keeps its old content, so the command has failed; what was written is lost", draft->real);
    }
}

static bool ask_about(const struct run_plan *plan, struct draft *draft, int gone_fd) {
    const struct question question = {.asks = &draft->ask,
                                      .count = 1,
                                      .program = draft->program,
                                      .argv = draft->argv,
                                      .pid = draft->pid,
                                      .gone_fd = gone_fd};
    struct answer answer = {0};
    prompter_ask(plan->prompter, &question, &answer);
    notices_post(plan->notices, &draft->arena, draft->pid,
                 &(struct notice){.decision = draft->ask,
                                  .refused = !answer.allowed,
                                  .answer = reply_word(answer.kind),
                                  .outcome = answer.allowed ? NULL : answer.outcome});
    return answer.allowed;
}

/* Returns whether the draft is finished with. */
static bool settle(const struct run_plan *plan, struct draft *draft, int gone_fd) {
    bool is_closed = handle_has_writers(draft->memory) == 0;
    struct stat now;
    if (fstat(draft->memory, &now) < 0) {
        return false;
    }
    if (!draft->is_approved && is_unchanged(draft, &now, is_closed)) {
        if (is_closed) {
            keep_times(draft, &now);
        }
        return is_closed;
    }
    if (!draft->is_approved && agent_settings_are_at(plan, draft->real) &&
        (!is_closed || install_if_harmless(plan, draft))) {
        return is_closed;
    }
    if (draft->is_approved && !is_closed && now.st_size == draft->copied.st_size &&
        memcmp(&now.st_ctim, &draft->copied.st_ctim, sizeof now.st_ctim) == 0) {
        return false;
    }
    if (!draft->is_approved && !ask_about(plan, draft, gone_fd)) {
        plan->notices->has_lost_work = true;
        save_refused(plan, draft);
        return true;
    }
    draft->is_approved = true;
    /* The writer may have gone on while the human thought. */
    is_closed = handle_has_writers(draft->memory) == 0;
    if (fstat(draft->memory, &now) < 0 || !install(draft, &now)) {
        plan->notices->has_lost_work = true;
        return true;
    }
    return is_closed;
}

static void settle_all(const struct run_plan *plan, struct shared *shared, int gone_fd) {
    struct drafts *drafts = shared->drafts;
    /* A worker that has handed a draft over may not have closed its own descriptor yet. */
    locks_await_handovers(&shared->locks);
    for (struct draft **link = &drafts->first; *link;) {
        struct draft *draft = *link;
        if (settle(plan, draft, gone_fd)) {
            *link = draft->next;
            draft_free(draft);
            drafts->count--;
        } else {
            link = &draft->next;
        }
    }
}

void drafts_lock(struct call *call) {
    pthread_mutex_t *lock = &call->shared->drafts->lock;
    if (pthread_mutex_trylock(lock) != 0) {
        pool_before_wait(&call->shared->pool);
        pthread_mutex_lock(lock);
        pool_after_wait(&call->shared->pool);
    }
}

void drafts_settle_before(struct call *call) {
    if (call->shared->drafts->count > 0) {
        drafts_lock(call);
        settle_all(call->plan, call->shared, -1);
        pthread_mutex_unlock(&call->shared->drafts->lock);
    }
}

void drafts_settle(const struct run_plan *plan, struct shared *shared, int gone_fd) {
    struct drafts *drafts = shared->drafts;
    if (drafts->count > 0) {
        pthread_mutex_lock(&drafts->lock);
        settle_all(plan, shared, gone_fd);
        pthread_mutex_unlock(&drafts->lock);
    }
}
