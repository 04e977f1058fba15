#include "supervisor/monitor/files/drafts.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/mman.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/decide/files/guard_relief.h"
#include "policy/knowledge/guards/guard_match.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/monitor/files/agent_settings.h"
#include "supervisor/monitor/files/draft.h"
#include "supervisor/monitor/paths/made.h"
#include "supervisor/monitor/paths/permit.h"
#include "supervisor/monitor/recording/recording.h"

enum { MAX_BYTES = 1 << 20, MAX_REMOVED_BYTES = 16 << 20, MAX_DRAFTS = 64 };
enum { EXECUTABLE = S_IXUSR | S_IXGRP | S_IXOTH };

static bool is_project_code(struct call *call, const char *real) {
    const struct guard *guard = guards_find(policy_guards(call->plan->policy), real, ACCESS_WRITE);
    return guard && guard_is_on_project_code(guard) && guard->kind != GUARD_SETTING_FOLDER;
}

static bool may_read(struct call *call, const struct target *file) {
    return permit_weigh(call, file, ACCESS_READ).ruling.deciding.action == ACTION_ALLOW;
}

/* A draft is settled later, with the supervisor's ids. */
static bool has_dropped_ids(const struct call *call) {
    return call->shared->ids_differ && (uid_t)setfsuid((uid_t)-1) != getuid();
}

/* The guard's ask, if nothing else stands in the way of the write. The outcome tells of the file's content.
 */
static const struct decision *ask_to_put_off(struct call *call, const struct target *file, int flags) {
    if ((flags & O_APPEND) || (flags & O_ACCMODE) == O_RDONLY || has_dropped_ids(call) ||
        call->shared->drafts->count >= MAX_DRAFTS) {
        return NULL;
    }
    if (!is_project_code(call, file->real) || agent_settings_are_at(call->plan, file->real)) {
        return agent_settings_ask(call, file);
    }
    const struct ruling ruling = permit_weigh(call, file, ACCESS_WRITE).ruling;
    return ruling.deciding.action == ACTION_ASK && ruling.ask_count == 1 &&
                   ruling.asks->origin == ORIGIN_GUARD && !authorize_is_approved(&call->auth, &ruling) &&
                   may_read(call, file)
               ? ruling.asks
               : NULL;
}

static bool read_content(struct arena *arena, int handle, struct content *ret_content) {
    struct stat info;
    if (handle < 0 || fstat(handle, &info) < 0 || !S_ISREG(info.st_mode)) {
        return false;
    }
    AUTO_FD int fd = handle_reopen(handle, O_RDONLY | O_NONBLOCK, 0);
    char *bytes = NULL;
    bool is_read = fd >= 0 && file_read_fd(arena, fd, MAX_BYTES, &bytes, &ret_content->length) == 0;
    ret_content->bytes = bytes ? bytes : "";
    ret_content->mode = info.st_mode & ALLPERMS;
    return is_read;
}

static struct content copy_content(struct arena *arena, struct content content) {
    content.bytes = memcpy(arena_alloc(arena, content.length + 1), content.bytes, content.length);
    return content;
}

static const char *copy_text(struct arena *arena, const char *text) {
    return text ? arena_strdup(arena, text) : NULL;
}

static void copy_question(struct draft *draft, struct call *call, const struct decision *ask) {
    struct arena *arena = &draft->arena;
    draft->ask = *ask;
    draft->ask.value = copy_text(arena, ask->value);
    draft->ask.pattern = copy_text(arena, ask->pattern);
    draft->ask.reason = copy_text(arena, ask->reason);
    draft->pid = call_pid(call);
    const struct lineage *writer = caller_lineage(&call->auth.caller);
    const char **argv = NULL;
    for (size_t count = 0; writer && (count == 0 || argv[count - 1]);) {
        ARENA_PUSH(arena, argv, count, copy_text(arena, writer->argv[count]));
    }
    draft->program = writer ? copy_text(arena, writer->file) : NULL;
    draft->argv = argv;
}

/* Makes the file in memory, and returns the caller's descriptor for it, or a negative number. */
static int open_memory(struct draft *draft, int flags) {
    const struct content *known = &draft->known;
    int memory = memfd_create("permwrap-draft", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    bool is_made = memory >= 0 &&
                   file_write_all(memory, known->bytes, flags & (O_TRUNC | O_EXCL) ? 0 : known->length) == 0;
    draft->memory = is_made ? handle_reopen(memory, O_RDONLY, 0) : -1;
    close_fd(&memory);
    if (draft->memory < 0 || handle_has_writers(draft->memory) != 0) {
        return -1;
    }
    AUTO_FD int given = handle_reopen(draft->memory, flags & O_ACCMODE, 0);
    return given >= 0 && fchmod(given, known->mode) == 0 && fstat(given, &draft->copied) == 0
               ? take_fd(&given)
               : -1;
}

static struct draft *draft_new(struct call *call, const char *real, struct content known,
                               const struct decision *ask) {
    struct draft *draft = must_realloc(NULL, sizeof *draft);
    *draft = (struct draft){.memory = -1, .file = -1};
    draft->real = arena_strdup(&draft->arena, real);
    draft->known = copy_content(&draft->arena, known);
    copy_question(draft, call, ask);
    return draft;
}

/* Takes the draft and `given`. Returns that if both files are open, else -1. */
static int start(struct call *call, struct draft *draft, int given) {
    if (given < 0 || draft->file < 0 || !call_is_waiting(call)) {
        close_fd(&given);
        draft_free(draft);
        return -1;
    }
    struct drafts *drafts = call->shared->drafts;
    call_release_names(call);
    drafts_lock(call);
    draft->next = drafts->first;
    drafts->first = draft;
    drafts->count++;
    pthread_mutex_unlock(&drafts->lock);
    return given;
}

int draft_open(struct call *call, const struct target *file, int flags) {
    const struct decision *ask = S_ISREG(file->info.stx_mode) ? ask_to_put_off(call, file, flags) : NULL;
    struct content known;
    struct journal_step step;
    if (!ask || !read_content(call->arena, file->fd, &known) ||
        record_change(call, &step, file, STEP_CONTENT) < 0) {
        return -1;
    }
    struct draft *draft = draft_new(call, file->real, known, ask);
    draft->file = handle_reopen(file->fd, O_WRONLY | O_NONBLOCK, 0);
    record_end(&step, draft->file);
    return start(call, draft, open_memory(draft, flags & ~O_EXCL));
}

static bool find_removed(struct call *call, const char *real, struct content *ret_content) {
    struct drafts *drafts = call->shared->drafts;
    pthread_mutex_lock(&drafts->removed_lock);
    const struct table_entry *entry = table_find(&drafts->removed, real);
    if (entry) {
        *ret_content = *(const struct content *)entry->value;
    }
    pthread_mutex_unlock(&drafts->removed_lock);
    return entry;
}

static bool find_in_project(struct call *call, const char *real, struct content *ret_content) {
    const struct places *places = call->plan->places;
    const char *rest = guard_after_agent_worktree(places, real);
    /* A repository there would read a copy of git's own files relative to itself. */
    if (!rest || !rest[0] || strstr(rest, "/.git/") || ends_with(rest, "/.git")) {
        return false;
    }
    const struct target twin = {
        .real = path_join(call->arena, places->project, rest + 1), .fd = -1, .parent = -1};
    AUTO_FD int handle = handle_open(AT_FDCWD, twin.real, 0, RESOLVE_NO_SYMLINKS);
    return is_project_code(call, twin.real) && may_read(call, &twin) &&
           read_content(call->arena, handle, ret_content);
}

int draft_create(struct call *call, const struct target *entry, int flags, mode_t mode) {
    const struct decision *ask = ask_to_put_off(call, entry, flags);
    const struct creator *creator = ask ? call_creator(call) : NULL;
    struct content known = {"", 0, 0};
    /* A checkout replaces only what differs, and must hear of a refusal at once. */
    if (!creator ||
        !((!decision_is_for_checkout(ask) && find_removed(call, entry->real, &known)) ||
          find_in_project(call, entry->real, &known) || agent_settings_are_at(call->plan, entry->real))) {
        return -1;
    }
    mode &= ~creator->umask & ALLPERMS;
    if ((mode & EXECUTABLE) && !(known.mode & EXECUTABLE)) {
        return -1;
    }
    known.mode = mode;
    struct draft *draft = draft_new(call, entry->real, known, ask);
    int given = open_memory(draft, flags | O_EXCL);
    struct journal_step step = {0};
    draft->file = given < 0 || record_addition(call, &step, entry, NULL) < 0
                      ? -1
                      : openat(entry->parent, entry->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0);
    if (draft->file >= 0 &&
        (file_write_all(draft->file, known.bytes, known.length) < 0 || fchmod(draft->file, mode) < 0)) {
        unlinkat(entry->parent, entry->name, 0);
        close_fd(&draft->file);
    }
    journal_end(&step, draft->file >= 0, draft->file);
    if (draft->file >= 0) {
        made_note(call, draft->file, "", entry->real);
    }
    return start(call, draft, given);
}

static bool read_entry(struct call *call, const struct target *entry, struct content *ret_content) {
    AUTO_FD int handle = handle_open(entry->parent, entry->name, O_NOFOLLOW, 0);
    return read_content(call->arena, handle, ret_content);
}

bool draft_is_same_file(struct call *call, const struct target *from, const struct target *to) {
    struct content new;
    struct content old;
    return !call->args.flags && to->exists && from->info.stx_mode == to->info.stx_mode &&
           !same_file(&from->info, &to->info) && ask_to_put_off(call, to, O_WRONLY) && may_read(call, from) &&
           read_entry(call, from, &new) && read_entry(call, to, &old) &&
           new.length == old.length &&memcmp(new.bytes, old.bytes, old.length) == 0;
}

void drafts_note_removal(struct call *call, const struct target *entry) {
    struct content content;
    if (!is_project_code(call, entry->real) || !read_entry(call, entry, &content)) {
        return;
    }
    struct drafts *drafts = call->shared->drafts;
    struct arena *arena = &drafts->removed_arena;
    pthread_mutex_lock(&drafts->removed_lock);
    if (drafts->removed_bytes < MAX_REMOVED_BYTES) {
        drafts->removed_bytes += content.length + strlen(entry->real) + sizeof content;
        struct content *kept = arena_alloc(arena, sizeof *kept);
        *kept = copy_content(arena, content);
        table_put(&drafts->removed, arena, entry->real)->value = kept;
    }
    pthread_mutex_unlock(&drafts->removed_lock);
}
