#include "supervisor/monitor/processes/waivers.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/knowledge/programs.h"
#include "policy/shell/script.h"
#include "supervisor/kernel/hash_set.h"
#include "supervisor/kernel/tree.h"
#include "supervisor/monitor/paths/made.h"

static bool is_in_name(char byte) {
    return isalnum((unsigned char)byte) || (byte && strchr("._-", byte));
}

/* As a word of its own: `format.sh` does not mention rm, nor `github/run` git. */
static bool mentions(const char *const *argv, const char *name) {
    size_t length = strlen(name);
    for (; length && *argv; argv++) {
        for (const char *at = *argv; (at = strstr(at, name)); at++) {
            if ((at == *argv || !is_in_name(at[-1])) && !is_in_name(at[length]) && at[length] != '/') {
                return true;
            }
        }
    }
    return false;
}

/* Whether this exec is the command that was approved at the gate, and not one that a script makes. If it is,
 * every program that led to it was told its name: the shell, timeout, xargs. */
static bool is_the_typed_command(struct call *call, const struct decision *granted) {
    const struct shell_script *typed = shell_read(call->arena, granted->value);
    if (typed->command_count == 0) {
        return false;
    }
    const char *name = path_basename(typed->commands[0].program);
    for (const struct program *program = call_program(call); program; program = program->parent) {
        if (!mentions(program->lineage.argv, name)) {
            return false;
        }
    }
    return call_program(call) || !call->shared->ancestry.command_started;
}

static uint64_t hash_approval(const struct decision *ask, const struct program *program) {
    return hash_text(program->serial, ask->pattern);
}

bool waiver_is_approved(struct call *call, const struct decision *ask) {
    const struct run_plan *plan = call->plan;
    for (size_t i = 0; ask->pattern && i < plan->granted_count; i++) {
        const struct decision *granted = &plan->granted[i];
        if (granted->access == ACCESS_EXEC && granted->pattern &&
            strcmp(granted->pattern, ask->pattern) == 0 && is_the_typed_command(call, granted)) {
            return true;
        }
    }
    const struct program *caller = call_program(call);
    return caller && hash_set_has(&call->shared->waivers->approved, hash_approval(ask, caller));
}

void waiver_remember(struct call *call, const struct decision *ask, const struct program *program) {
    if (program) {
        hash_set_add(&call->shared->waivers->approved, hash_approval(ask, program));
    }
}

static int require_made(void *context, const char *below, const struct statx *info) {
    /* A local clone is made of links. Removing one from the run's own folder loses nothing. */
    bool is_spare_link = below && info->stx_nlink > 1 && made_has(context, FILE_LINKED, info);
    return is_spare_link || made_has(context, FILE_MADE, info) ? 0 : -EPERM;
}

static bool is_own_or_absent(struct call *call, const char *path) {
    struct operand operand = {.present = true, .dirfd = AT_FDCWD, .path = path, .base = -1};
    struct target file;
    size_t open_before = call->attempt.handle_count;
    int result = resolve_file(call, &operand, 0, 0, &file);
    if (result == 0) {
        result = require_made(call, NULL, &file.info);
    }
    if (result == 0 && S_ISDIR(file.info.stx_mode)) {
        result = tree_visit(file.fd, ".", require_made, call);
    }
    call_close_since(call, open_before);
    return result == 0 || result == -ENOENT || result == -ENOTDIR;
}

bool waiver_is_own_cleanup(struct call *call, const char *file, const char *const *argv) {
    if (program_identify(call->plan->places, file, argv) != PROGRAM_RM) {
        return false;
    }
    /* Options are looked up too, since POSIXLY_CORRECT turns those after an operand into names. */
    for (size_t i = 1; argv[0] && argv[i]; i++) {
        if (!is_own_or_absent(call, argv[i])) {
            return false;
        }
    }
    return true;
}
