/* mkdir, mknod, symlink, unlink and rmdir. */
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "supervisor/monitor/files/drafts.h"
#include "supervisor/monitor/files/git_changes.h"
#include "supervisor/monitor/files/handlers.h"
#include "supervisor/monitor/paths/made.h"
#include "supervisor/monitor/paths/permit.h"
#include "supervisor/monitor/recording/recording.h"

static long make_entry(struct call *call, const struct target *entry, const char *link_text) {
    if (link_text) {
        return or_errno(symlinkat(link_text, entry->parent, entry->name));
    }
    int old_umask = call_enter_umask(call);
    if (old_umask < 0) {
        return old_umask;
    }
    long result = or_errno(
        call->row->operation == OP_MKDIR
            ? mkdirat(entry->parent, entry->name, (mode_t)call->args.values[0])
            : syscall(SYS_mknodat, entry->parent, entry->name, call->args.values[0], call->args.values[1]));
    call_leave_umask(call, old_umask);
    return result;
}

long handle_make(struct call *call) {
    const char *link_text = NULL;
    long result = call->row->operation == OP_SYMLINK
                      ? call_read_string(call, call->args.values[0], PATH_MAX, &link_text)
                      : 0;
    if (result < 0 || (link_text && !link_text[0])) {
        return result < 0 ? result : -ENOENT;
    }
    struct target entry;
    result = resolve_entry(call, &call->args.first, 0, &entry);
    if (result < 0 || entry.exists) {
        return result < 0 ? result : -EEXIST;
    }
    struct git_change git;
    result = git_change_begin(call, &entry, &git);
    if (result == 0) {
        result = link_text ? permit_with_names_below(call, &entry) : permit(call, &entry, ACCESS_WRITE);
    }
    if (result == 0) {
        result = git_change_permit_new(&git, call->row->operation == OP_MKDIR ? S_IFDIR : 0, link_text);
    }
    struct journal_step step;
    if (result == 0 && (result = record_addition(call, &step, &entry, NULL)) == 0) {
        result = record_end(&step, make_entry(call, &entry, link_text));
    }
    if (result == 0) {
        made_note(call, entry.parent, entry.name, entry.real);
        git_change_end(&git);
    }
    return result;
}

static int cannot_remove(const struct target *entry, bool wants_folder) {
    if (!entry->exists) {
        return -ENOENT;
    }
    if (S_ISDIR(entry->info.stx_mode)) {
        return wants_folder ? 0 : -EISDIR;
    }
    return wants_folder || strchr(entry->name, '/') ? -ENOTDIR : 0;
}

long handle_unlink(struct call *call) {
    if (call->args.flags & ~(unsigned)AT_REMOVEDIR) {
        return -EINVAL;
    }
    struct target entry;
    long result = resolve_entry(call, &call->args.first, 0, &entry);
    if (result == 0 && entry.real) {
        result = cannot_remove(&entry, call->args.flags & AT_REMOVEDIR);
        /* Where that costs no prompt, the kernel picks the error: it checks the folder's mode first. */
        if (result == 0 || (entry.exists && permit_weigh(call, &entry, ACCESS_WRITE).ruling.deciding.action ==
                                                ACTION_ALLOW)) {
            result = S_ISLNK(entry.info.stx_mode) ? permit_with_names_below(call, &entry)
                                                  : permit(call, &entry, ACCESS_WRITE);
        }
    }
    if (result == 0 && entry.real && S_ISREG(entry.info.stx_mode) &&
        permit_weigh(call, &entry, ACCESS_READ).ruling.deciding.action == ACTION_ALLOW) {
        made_note_readable(call, &entry.info);
        drafts_note_removal(call, &entry);
    }
    if (result == 0) {
        result = remove_recorded(call, &entry, (int)call->args.flags);
    }
    if (result == 0 && entry.real) {
        made_forget(call, &entry);
    }
    return result;
}
