/* rename and link. Neither may give a file a more open name, not even by moving a folder above it. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/path.h"
#include "policy/confine/moves.h"
#include "supervisor/broker/made.h"
#include "supervisor/broker/permit.h"
#include "supervisor/broker/settle.h"
#include "supervisor/calls/handlers.h"
#include "supervisor/calls/unchanged.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/kernel/tree.h"

enum { RENAME_FLAGS = RENAME_NOREPLACE | RENAME_EXCHANGE | RENAME_WHITEOUT };

struct move {
    struct call *call;
    const struct target *from;
    const struct target *to;
    int result;
};

static bool same_text(const char *a, const char *b) {
    return a == b || (a && b && strcmp(a, b) == 0);
}

static bool same_rule(const struct verdict *a, const struct verdict *b) {
    const struct decision *first = &a->ruling.deciding;
    const struct decision *second = &b->ruling.deciding;
    return first->action == second->action && a->ruling.ask_count == b->ruling.ask_count &&
           same_text(first->surface, second->surface) && same_text(first->pattern, second->pattern);
}

/* Whether the new name would let through an access that the old one holds back. */
static bool opens_up(struct call *call, const struct verdict *old, const struct verdict *new) {
    if (old->ruling.deciding.action == ACTION_ALLOW || new->ruling.deciding.action == ACTION_DENY) {
        return false;
    }
    return !same_rule(old, new) || settle_is_approved(call, &new->ruling);
}

static int permit_new_name(struct call *call, const struct target *from, const struct target *to,
                           unsigned access) {
    const struct verdict old = permit_weigh(call, from, access);
    if (old.ruling.deciding.action == ACTION_ALLOW) {
        return 0;
    }
    const struct verdict new = permit_weigh(call, to, access);
    return opens_up(call, &old, &new) ? permit_verdict(call, &old) : 0;
}

/* An entry inside a moved folder loses one name and gains another. What holds for the folder is settled. */
static int permit_inner_write(struct call *call, const struct target *inner, const struct target *folder,
                              const struct verdict *verdict) {
    if (verdict->ruling.deciding.action == ACTION_ALLOW) {
        return 0;
    }
    const struct verdict outer = permit_weigh(call, folder, ACCESS_WRITE);
    return same_rule(verdict, &outer) ? 0 : permit(call, inner, ACCESS_WRITE);
}

static int permit_inner(struct move *move, const struct target *from, const struct target *to) {
    struct call *call = move->call;
    int result = permit_new_name(call, from, to, ACCESS_READ);
    const struct verdict old = permit_weigh(call, from, ACCESS_WRITE);
    const struct verdict new = permit_weigh(call, to, ACCESS_WRITE);
    /* A file that `*.env` covers may go along with its folder, since it is covered there too. */
    const char *pattern = old.ruling.deciding.pattern;
    if (!(same_rule(&old, &new) && pattern && pattern[0] != '/' && pattern[0] != '~' &&
          !opens_up(call, &old, &new))) {
        result = settle_both(result, permit_inner_write(call, from, move->from, &old));
        result = settle_both(result, permit_inner_write(call, to, move->to, &new));
    }
    if (S_ISLNK(from->info.stx_mode)) {
        result = settle_both(result, permit_names_below(call, from));
        result = settle_both(result, permit_names_below(call, to));
    }
    return result;
}

static struct target inside(struct arena *arena, const struct target *folder, const char *below) {
    return (struct target){.real = path_join(arena, folder->real, below),
                           .may_ignore_case = folder->may_ignore_case,
                           .fd = -1,
                           .parent = -1};
}

static int visit_moved(void *context, const char *below, const struct statx *info) {
    struct move *move = context;
    struct call *call = move->call;
    const struct call before = *call;
    const struct arena used = *call->arena;
    struct target from = inside(call->arena, move->from, below);
    const struct target to = inside(call->arena, move->to, below);
    from.exists = true;
    from.info = *info;
    move->result = settle_both(move->result, permit_inner(move, &from, &to));
    if (!settle_goes_on(move->result)) {
        return move->result;
    }
    /* A tree may hold millions of files. Those that pass are logged now, and forgotten. */
    if (call->ask_count == before.ask_count) {
        for (size_t i = before.finding_count; i < call->finding_count; i++) {
            notices_post(call->broker->plan.notices, call->arena, call_pid(call), &call->findings[i]);
        }
        call->findings = before.findings;
        call->finding_count = before.finding_count;
        arena_rewind(call->arena, used);
    }
    return 0;
}

static int permit_contents(struct call *call, const struct target *from, const struct target *to) {
    if (!from->may_ignore_case &&
        move_keeps_rules(call->broker->plan.policy, call->arena, from->real, to->real)) {
        return 0;
    }
    struct move move = {call, from, to, 0};
    int result = tree_visit(from->parent, path_basename(from->real), visit_moved, &move);
    if (result < 0 && settle_goes_on(move.result)) {
        call_refuse(call, arena_printf(call->arena, "moving %s", from->real),
                    "part of it cannot be listed, so the new names of its files cannot be judged", false);
        return -EACCES;
    }
    return move.result;
}

static int permit_move(struct call *call, const struct target *from, const struct target *to) {
    int result =
        S_ISLNK(from->info.stx_mode) ? permit_with_names_below(call, from) : permit(call, from, ACCESS_WRITE);
    /* Whatever it is now, another run could make it a symlink or fill it once it has been judged. */
    if (settle_goes_on(result)) {
        result = settle_both(result, permit_with_names_below(call, to));
    }
    if (settle_goes_on(result)) {
        result = settle_both(result, permit_new_name(call, from, to, ACCESS_READ));
    }
    if (settle_goes_on(result) && S_ISDIR(from->info.stx_mode)) {
        result = settle_both(result, permit_contents(call, from, to));
    }
    return result;
}

static bool on_one_mount(const struct target *from, const struct target *to) {
    struct statx first;
    struct statx second;
    return handle_stat(from->parent >= 0 ? from->parent : from->fd, "", &first) < 0 ||
           handle_stat(to->parent, "", &second) < 0 || first.stx_mnt_id == second.stx_mnt_id;
}

static int cannot_rename(const struct target *from, const struct target *to, unsigned flags) {
    if (!on_one_mount(from, to)) {
        return -EXDEV;
    }
    if (!from->real || !to->real) {
        return from->real && (flags & RENAME_NOREPLACE) ? -EEXIST : -EBUSY;
    }
    if (!from->exists || (!to->exists && (flags & RENAME_EXCHANGE))) {
        return -ENOENT;
    }
    return to->exists && (flags & RENAME_NOREPLACE) ? -EEXIST : 0;
}

static long rename_entries(struct call *call, const struct target *from, const struct target *to) {
    /* A name that was judged as new must not replace what has appeared there since. */
    unsigned flags = to->exists ? call->flags : call->flags | RENAME_NOREPLACE;
    long result = or_errno(renameat2(from->parent, from->name, to->parent, to->name, flags));
    if (flags != call->flags && result == -EINVAL) { /* NFS knows no flags */
        return or_errno(renameat2(from->parent, from->name, to->parent, to->name, call->flags));
    }
    return flags != call->flags && result == -EEXIST ? CALL_RETRY : result;
}

long handle_rename(struct call *call) {
    bool exchanges = call->flags & RENAME_EXCHANGE;
    if ((call->flags & ~(unsigned)RENAME_FLAGS) || (exchanges && call->flags != RENAME_EXCHANGE)) {
        return -EINVAL;
    }
    struct target from;
    struct target to;
    int result = resolve_entry(call, &call->first, 0, &from);
    if (result < 0 || (result = resolve_entry(call, &call->second, 0, &to)) < 0 ||
        (result = cannot_rename(&from, &to, call->flags)) < 0) {
        return result;
    }
    if (unchanged_config(call, &from, &to)) {
        /* The copy is not moved in: the caller may still have it open for writing. */
        result = permit(call, &from, ACCESS_WRITE);
        return result < 0 ? result : or_errno(unlinkat(from.parent, from.name, 0));
    }
    result = permit_move(call, &from, &to);
    if (exchanges && settle_goes_on(result)) {
        result = settle_both(result, permit_move(call, &to, &from));
    }
    long renamed = result < 0 ? result : rename_entries(call, &from, &to);
    if (renamed == 0) {
        made_note_name(call, &from.info, to.real);
        if (exchanges) {
            made_note_name(call, &to.info, from.real);
        }
    }
    return renamed;
}

static int permit_link(struct call *call, const struct target *from, const struct target *to) {
    int result =
        S_ISLNK(from->info.stx_mode) ? permit_with_names_below(call, to) : permit(call, to, ACCESS_WRITE);
    if (settle_goes_on(result)) {
        result = settle_both(result, permit_new_name(call, from, to, ACCESS_READ));
    }
    if (!settle_goes_on(result)) {
        return result;
    }
    struct verdict old = permit_weigh(call, from, ACCESS_WRITE);
    const struct verdict new = permit_weigh(call, to, ACCESS_WRITE);
    if (!opens_up(call, &old, &new)) {
        return result;
    }
    /* git, pnpm and cargo link what they only need to read, and copy it when told EXDEV. */
    old.quiet = true;
    return permit_verdict(call, &old) < 0 ? -EXDEV : result;
}

long handle_link_call(struct call *call) {
    if (call->flags & ~(unsigned)(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH)) {
        return -EINVAL;
    }
    unsigned how =
        resolve_how(call->flags & AT_SYMLINK_FOLLOW ? call->flags : call->flags | AT_SYMLINK_NOFOLLOW);
    struct target from;
    struct target to;
    int result = resolve_file(call, &call->first, how, 0, &from);
    if (result < 0 || (result = resolve_entry(call, &call->second, 0, &to)) < 0) {
        return result;
    }
    if (to.exists || strchr(to.name, '/')) {
        return to.exists ? -EEXIST : -ENOENT;
    }
    /* The kernel refuses these whatever the policy says, and knows best with which error. */
    bool is_doomed = !on_one_mount(&from, &to) || S_ISDIR(from.info.stx_mode);
    result = is_doomed ? 0 : permit_link(call, &from, &to);
    /* By its handle, so that the file that was judged is the one that is linked. */
    if (result == 0) {
        result =
            (int)or_errno(linkat(AT_FDCWD, handle_link(from.fd).path, to.parent, to.name, AT_SYMLINK_FOLLOW));
    }
    if (result == 0) {
        made_note_name(call, &from.info, to.real);
        marks_add(&call->broker->made, mark_of_file(FILE_LINKED, &from.info));
    }
    return result;
}
