/* rename and link. Neither may give a file a more open name, not even by moving a folder above it. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/decide/files/moves.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/kernel/tree.h"
#include "supervisor/monitor/files/agent_settings.h"
#include "supervisor/monitor/files/drafts.h"
#include "supervisor/monitor/files/git_changes.h"
#include "supervisor/monitor/files/handlers.h"
#include "supervisor/monitor/files/rename_lock.h"
#include "supervisor/monitor/files/settings_copy.h"
#include "supervisor/monitor/paths/made.h"
#include "supervisor/monitor/paths/permit.h"
#include "supervisor/monitor/recording/recording.h"
#include "supervisor/monitor/search/moves.h"

enum { RENAME_FLAGS = RENAME_NOREPLACE | RENAME_EXCHANGE | RENAME_WHITEOUT };

struct move {
    struct call *call;
    const struct target *from;
    const struct target *to;
    int result;
};

static bool same_answer(const struct verdict *a, const struct verdict *b) {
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
    return !same_answer(old, new) || authorize_is_approved(&call->auth, &new->ruling);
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

/* An entry inside a moved folder loses one name and gains another, and both count as writes. If the entry
 * gets the same answer as the folder, which has been decided already, it is not asked about again. */
static int permit_inner_write(struct call *call, const struct target *inner, const struct target *folder,
                              const struct verdict *verdict) {
    if (verdict->ruling.deciding.action == ACTION_ALLOW) {
        return 0;
    }
    const struct verdict outer = permit_weigh(call, folder, ACCESS_WRITE);
    return same_answer(verdict, &outer) ? 0 : permit(call, inner, ACCESS_WRITE);
}

static int permit_inner(struct move *move, const struct target *from, const struct target *to) {
    struct call *call = move->call;
    int result = permit_new_name(call, from, to, ACCESS_READ);
    const struct verdict old = permit_weigh(call, from, ACCESS_WRITE);
    const struct verdict new = permit_weigh(call, to, ACCESS_WRITE);
    /* A file that `*.env` covers may go along with its folder, since it is covered there too. */
    const char *pattern = old.ruling.deciding.pattern;
    if (!(same_answer(&old, &new) && pattern && pattern[0] != '/' && pattern[0] != '~' &&
          !opens_up(call, &old, &new))) {
        result = authorize_worse(result, permit_inner_write(call, from, move->from, &old));
        result = authorize_worse(result, permit_inner_write(call, to, move->to, &new));
    }
    if (S_ISLNK(from->info.stx_mode)) {
        result = authorize_worse(result, permit_names_below(call, from));
        result = authorize_worse(result, permit_names_below(call, to));
    }
    return result;
}

/* git_changes.c looks after what a moved folder's files mean to git. */
static struct target inside(struct arena *arena, const struct target *folder, const char *below) {
    return (struct target){.real = path_join(arena, folder->real, below),
                           .may_ignore_case = folder->may_ignore_case,
                           .git_effect = GIT_EFFECT_NONE,
                           .fd = -1,
                           .parent = -1};
}

static int visit_moved(void *context, const char *below, const struct statx *info) {
    struct move *move = context;
    struct call *call = move->call;
    const struct authorization before = call->auth;
    const struct arena used = *call->arena;
    struct target from = inside(call->arena, move->from, below);
    const struct target to = inside(call->arena, move->to, below);
    from.exists = true;
    from.info = *info;
    move->result = authorize_worse(move->result, permit_inner(move, &from, &to));
    if (!authorize_goes_on(move->result)) {
        return move->result;
    }
    /* A tree may hold millions of files. Those that pass are logged now, and forgotten. */
    if (call->auth.ask_count == before.ask_count) {
        authorize_report(&call->auth, before.notice_count);
        call->auth.notices = before.notices;
        arena_rewind(call->arena, used);
    }
    return 0;
}

static int permit_contents(struct call *call, const struct target *from, const struct target *to) {
    if (!from->may_ignore_case && move_keeps_rules(call->plan->policy, call->arena, from->real, to->real)) {
        return 0;
    }
    struct move move = {call, from, to, 0};
    int result = tree_visit(from->parent, path_basename(from->real), visit_moved, &move);
    if (result < 0 && authorize_goes_on(move.result)) {
        call_refuse(call, arena_printf(call->arena, "moving %s", from->real),
                    "part of it cannot be listed, so the new names of its files cannot be judged", false);
        return -EACCES;
    }
    return move.result;
}

static int permit_move(struct call *call, const struct target *from, const struct target *to) {
    int result =
        S_ISLNK(from->info.stx_mode) ? permit_with_names_below(call, from) : permit(call, from, ACCESS_WRITE);
    /* Guards below the new name count even if what moves there is a plain file or an empty folder now:
     * another run could change that once it has been judged. */
    if (authorize_goes_on(result)) {
        result = authorize_worse(result, permit_with_names_below(call, to));
    }
    if (authorize_goes_on(result)) {
        result = authorize_worse(result, permit_new_name(call, from, to, ACCESS_READ));
    }
    if (authorize_goes_on(result) && S_ISDIR(from->info.stx_mode)) {
        result = authorize_worse(result, permit_contents(call, from, to));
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
    unsigned flags = to->exists ? call->args.flags : call->args.flags | RENAME_NOREPLACE;
    struct journal_step step;
    long result = record_move(call, &step, from, to, flags & RENAME_EXCHANGE);
    if (result < 0) {
        return result;
    }
    result = flags == RENAME_NOREPLACE && !call->args.flags
                 ? file_rename_new(from->parent, from->name, to->parent, to->name)
                 : or_errno(renameat2(from->parent, from->name, to->parent, to->name, flags));
    record_end(&step, result);
    return flags != call->args.flags && result == -EEXIST ? CALL_RETRY : result;
}

static int resolve_both(struct call *call, struct target *ret_from, struct target *ret_to) {
    int result = resolve_entry(call, &call->args.first, 0, ret_from);
    result = result < 0 ? result : resolve_entry(call, &call->args.second, 0, ret_to);
    return result < 0 ? result : cannot_rename(ret_from, ret_to, call->args.flags);
}

/* Which names to lock is known only once they are resolved, so they are resolved again under the locks. */
static int resolve_locked(struct call *call, struct target *ret_from, struct target *ret_to) {
    int result = resolve_both(call, ret_from, ret_to);
    if (result < 0 || (result = rename_lock(call, ret_from->real, ret_to->real)) < 0) {
        return result;
    }
    const char *locked[] = {ret_from->real, ret_to->real};
    call_lock_names(call, true);
    result = resolve_both(call, ret_from, ret_to);
    bool has_moved =
        result == 0 && (strcmp(ret_from->real, locked[0]) != 0 || strcmp(ret_to->real, locked[1]) != 0);
    return has_moved ? CALL_RETRY : result;
}

/* One direction of a rename. */
static int permit_arrival(struct call *call, struct target from, struct target *to,
                          struct git_change *ret_git) {
    from.git_effect = GIT_EFFECT_NONE;
    int result = git_change_begin(call, to, ret_git);
    return result < 0 ? result : permit_move(call, &from, to);
}

/* Where git's files are concerned, a copy of what was judged takes the name, and the original is dropped. */
static long rename_or_copy(struct call *call, const struct target *from, const struct target *to,
                           const struct git_change *there, const struct git_change *back) {
    if (back && back->copies && there->copies) {
        int result = git_change_install(there, 0, NULL);
        return result < 0 ? result : git_change_install(back, 0, NULL);
    }
    if (back && (back->copies || there->copies)) {
        return back->copies ? git_change_install(back, 0, to) : git_change_install(there, 0, from);
    }
    if (!there->copies || (to->exists && same_file(&from->info, &to->info))) {
        return rename_entries(call, from, to);
    }
    if (strchr(from->name, '/') || strchr(to->name, '/')) {
        return -ENOTDIR;
    }
    long result = or_errno(faccessat(from->parent, ".", W_OK, AT_EACCESS));
    result = result < 0 ? result : git_change_install(there, to->exists ? 0 : RENAME_NOREPLACE, NULL);
    if (result == 0) {
        made_note_replacement(call->shared->made, &from->info, to->parent, to->name);
    }
    return result == -EEXIST ? CALL_RETRY : result < 0 ? result : remove_recorded(call, from, 0);
}

long handle_rename(struct call *call) {
    bool exchanges = call->args.flags & RENAME_EXCHANGE;
    if ((call->args.flags & ~(unsigned)RENAME_FLAGS) || (exchanges && call->args.flags != RENAME_EXCHANGE)) {
        return -EINVAL;
    }
    if (settings_copy_is_rewritten(call)) {
        return 0;
    }
    struct target from;
    struct target to;
    struct git_change there;
    struct git_change back;
    int result = resolve_locked(call, &from, &to);
    if (result < 0) {
        return result;
    }
    long installed = agent_settings_install(call, &from, &to);
    if (installed != CALL_RETRY) {
        return installed;
    }
    if (draft_is_same_file(call, &from, &to)) {
        /* The copy is not moved in: the caller may still have it open for writing. */
        result = permit(call, &from, ACCESS_WRITE);
        return result < 0 ? result : remove_recorded(call, &from, 0);
    }
    result = permit_arrival(call, from, &to, &there);
    if (exchanges && authorize_goes_on(result)) {
        result = authorize_worse(result, permit_arrival(call, to, &from, &back));
    }
    /* Only now, since a refusal can quote the content. */
    result = result < 0 ? result : git_change_permit_move(&there, &from);
    result = result < 0 || !exchanges ? result : git_change_permit_move(&back, &to);
    result = result < 0 ? result : search_make_way(call, &from, &to);
    result = result < 0 || !exchanges ? result : search_make_way(call, &to, &from);
    long renamed = result < 0 ? result : rename_or_copy(call, &from, &to, &there, exchanges ? &back : NULL);
    if (renamed == 0) {
        made_note_name(call, &from.info, to.real);
        git_change_end(&there);
        if (exchanges) {
            made_note_name(call, &to.info, from.real);
            git_change_end(&back);
        }
    }
    return renamed;
}

static int permit_link(struct call *call, const struct target *from, struct target *to,
                       struct git_change *ret_git) {
    int result = git_change_begin(call, to, ret_git);
    if (result == 0) {
        result =
            S_ISLNK(from->info.stx_mode) ? permit_with_names_below(call, to) : permit(call, to, ACCESS_WRITE);
    }
    if (authorize_goes_on(result)) {
        result = authorize_worse(result, permit_new_name(call, from, to, ACCESS_READ));
    }
    result = result < 0 ? result : git_change_permit_move(ret_git, from);
    if (!authorize_goes_on(result) || ret_git->copies) {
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

/* By its handle, so that the file that was judged is the one that is linked. */
static int link_entry(struct call *call, const struct target *from, const struct target *to, bool is_doomed) {
    struct journal_step step = {0};
    int result = is_doomed ? 0 : record_addition(call, &step, to, from);
    return result < 0 ? result
                      : (int)record_end(&step, or_errno(linkat(AT_FDCWD, handle_link(from->fd).path,
                                                               to->parent, to->name, AT_SYMLINK_FOLLOW)));
}

long handle_link_call(struct call *call) {
    if (call->args.flags & ~(unsigned)(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH)) {
        return -EINVAL;
    }
    unsigned how = resolve_how(call->args.flags & AT_SYMLINK_FOLLOW ? call->args.flags
                                                                    : call->args.flags | AT_SYMLINK_NOFOLLOW);
    struct target from;
    struct target to;
    int result = resolve_file(call, &call->args.first, how, 0, &from);
    if (result < 0 || (result = resolve_entry(call, &call->args.second, 0, &to)) < 0) {
        return result;
    }
    if (to.exists || strchr(to.name, '/')) {
        return to.exists ? -EEXIST : -ENOENT;
    }
    /* The kernel refuses these whatever the policy says, and knows best with which error. */
    bool is_doomed = !on_one_mount(&from, &to) || S_ISDIR(from.info.stx_mode);
    long installed = is_doomed ? CALL_RETRY : agent_settings_install(call, &from, &to);
    if (installed != CALL_RETRY) {
        return installed;
    }
    struct git_change git = {0};
    result = is_doomed ? 0 : permit_link(call, &from, &to, &git);
    result = result < 0 || is_doomed ? result : search_make_way(call, &from, &to);
    if (result == 0 && git.copies) {
        result = git_change_install(&git, RENAME_NOREPLACE, NULL);
        if (result == 0) {
            made_note(call, to.parent, to.name, to.real);
        }
    } else if (result == 0) {
        result = link_entry(call, &from, &to, is_doomed);
    }
    if (result == 0) {
        made_note_name(call, &from.info, to.real);
        made_note_link(call, &from.info);
        git_change_end(&git);
    }
    return result;
}
