#include "supervisor/monitor/files/settings_copy.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/argv.h"
#include "policy/base/file.h"
#include "policy/knowledge/guards/guards.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/monitor/paths/made.h"
#include "supervisor/monitor/paths/permit.h"
#include "supervisor/monitor/paths/served.h"
#include "supervisor/secrets/authority.h"
#include "supervisor/settings/copy.h"

/* Most jobs need no credentials, so their lack is named only if the command fails. A lost setting always is.
 */
static void report_omissions(struct call *call, const struct verdict *whole,
                             const struct settings_copy *copy) {
    if (copy->unknown || copy->lacks_credentials) {
        const char *outcome =
            copy->unknown
                ? arena_printf(call->arena, "the program got a copy without `%s`, which may be a credential",
                               copy->unknown)
                : "the program got a copy without the credentials";
        authorize_note(&call->auth, &(struct notice){.decision = whole->ruling.deciding,
                                                     .refused = true,
                                                     .quiet = !copy->unknown,
                                                     .answer = "quiet",
                                                     .outcome = outcome});
    }
}

long settings_copy_open(struct call *call, const struct target *file) {
    const struct settings_kind *row =
        settings_file_at(call->plan->places, call->arena, file->real, file->called, as_constant(environ));
    /* A link in the place of one tool's settings must not open another's credentials. */
    if (!row || !S_ISREG(file->info.stx_mode) ||
        (!row->is_guarded && guards_find(policy_guards(call->plan->policy), file->real, ACCESS_READ))) {
        return CALL_RETRY;
    }
    const struct verdict whole = permit_weigh(call, file, ACCESS_READ);
    struct target copied = *file;
    copied.as_settings_copy = true;
    if (whole.ruling.deciding.action == ACTION_ALLOW || authorize_is_approved(&call->auth, &whole.ruling) ||
        permit_weigh(call, &copied, ACCESS_READ).ruling.deciding.action != ACTION_ALLOW) {
        return CALL_RETRY;
    }
    AUTO_FD int fd = handle_reopen(file->fd, O_RDONLY, 0);
    char *text = NULL;
    int result = fd < 0 ? fd : file_read_fd(call->arena, fd, MAX_SETTINGS_BYTES, &text, NULL);
    if (result == -EFBIG) {
        call_refuse(call, file->real,
                    "it may hold credentials, and is too large for a copy without them (256 KiB)", false);
        return -EACCES;
    }
    if (result < 0) {
        return result;
    }
    const struct authority *authority = call->plan->authority;
    const struct settings_copy copy =
        settings_copy(call->arena, row, text, authority && secrets_named(&authority->secrets, file->real));
    report_omissions(call, &whole, &copy);
    made_note_copied(call, file->real);
    return served_copy(copy.text, strlen(copy.text));
}

bool settings_copy_is_rewritten(struct call *call) {
    static const char suffix[] = ".lock";
    const char *path = call->args.first.path;
    if (path[0] != '/' || !ends_with(path, "credentials.lock")) {
        return false;
    }
    const char *name = arena_strndup(call->arena, path, strlen(path) - strlen(suffix));
    const char *real = path_resolve(call->arena, name);
    const struct settings_kind *row =
        settings_file_at(call->plan->places, call->arena, real, name, as_constant(environ));
    return row && row->format == FORMAT_URLS && made_was_copied(call, real);
}
