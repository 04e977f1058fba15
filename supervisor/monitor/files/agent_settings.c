#include "supervisor/monitor/files/agent_settings.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/decide/harmless_change.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/monitor/paths/permit.h"
#include "supervisor/monitor/paths/served.h"

enum { MAX_BYTES = 64 << 20 };

bool agent_settings_are_at(const struct run_plan *plan, const char *real) {
    return rights_settings_at(plan->baseline->rights, real) != NULL;
}

static const char *read_text(struct arena *arena, int handle) {
    AUTO_FD int fd = handle < 0 ? -1 : handle_reopen(handle, O_RDONLY | O_NONBLOCK, 0);
    char *text = NULL;
    size_t length = 0;
    return fd >= 0 && file_read_fd(arena, fd, MAX_BYTES, &text, &length) == 0 && strlen(text) == length
               ? text
               : NULL;
}

static bool lends_hooks_to(const struct run_plan *plan, const char *real) {
    return plan->agent && same_text(plan->agent->hooked_settings, real);
}

bool agent_settings_may_be_hooked(const struct call *call) {
    const char *hooked = call->plan->agent ? call->plan->agent->hooked_settings : NULL;
    return hooked && strcmp(path_basename(call->args.first.path), path_basename(hooked)) == 0;
}

long agent_settings_open_hooked(struct call *call, const struct target *file) {
    const char *text = lends_hooks_to(call->plan, file->real) ? read_text(call->arena, file->fd) : NULL;
    if (!text) {
        return CALL_RETRY;
    }
    text = call->plan->agent->edit_hooks(call->plan->agent, call->arena, text, true);
    return served_copy(text, strlen(text));
}

const char *agent_settings_read(const struct run_plan *plan, struct arena *arena, const char *real,
                                const char *before, int fd) {
    struct settings_change change = {real, before, read_text(arena, fd)};
    if (change.after && lends_hooks_to(plan, real)) {
        change.after = plan->agent->edit_hooks(plan->agent, arena, change.after, false);
    }
    return change.before && change.after &&
                   settings_change_is_harmless(plan->baseline->rights, arena, &change)
               ? change.after
               : NULL;
}

const struct decision *agent_settings_ask(struct call *call, const struct target *file) {
    if (!agent_settings_are_at(call->plan, file->real)) {
        return NULL;
    }
    const struct ruling ruling = permit_weigh(call, file, ACCESS_WRITE).ruling;
    const struct decision *guard = NULL;
    for (size_t i = 0; ruling.deciding.action == ACTION_ASK && i < ruling.ask_count; i++) {
        if (ruling.asks[i].origin != ORIGIN_GUARD && !decision_is_external_catch_all(&ruling.asks[i])) {
            return NULL;
        }
        guard = guard && guard->origin == ORIGIN_GUARD ? guard : &ruling.asks[i];
    }
    return guard;
}

long agent_settings_install(struct call *call, const struct target *from, const struct target *to) {
    /* This goes by the name and past the journal, so it is for the agent's own folder alone. */
    if (!rights_is_state(call->plan->baseline->rights, call->arena, to->real) ||
        !agent_settings_ask(call, to) || call->args.flags || !S_ISREG(from->info.stx_mode) ||
        (to->exists && !S_ISREG(to->info.stx_mode)) ||
        permit_weigh(call, from, ACCESS_READ).ruling.deciding.action != ACTION_ALLOW ||
        permit_weigh(call, from, ACCESS_WRITE).ruling.deciding.action != ACTION_ALLOW) {
        return CALL_RETRY;
    }
    AUTO_FD int old = to->exists ? handle_open(to->parent, to->name, O_NOFOLLOW, 0) : -1;
    AUTO_FD int moved = from->fd < 0 ? handle_open(from->parent, from->name, O_NOFOLLOW, 0) : -1;
    const char *text =
        agent_settings_read(call->plan, call->arena, to->real, to->exists ? read_text(call->arena, old) : "",
                            from->fd < 0 ? moved : from->fd);
    if (!text) {
        return CALL_RETRY;
    }
    /* The file itself is not moved in: the caller may still have it open for writing. */
    int result = file_replace(to->real, text, strlen(text),
                              from->info.stx_mode & (S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH));
    return result < 0 || call->row->operation == OP_LINK ? result
                                                         : or_errno(unlinkat(from->parent, from->name, 0));
}
