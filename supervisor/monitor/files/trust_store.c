#include "supervisor/monitor/files/trust_store.h"

#include <fcntl.h>
#include <string.h>

#include "policy/base/file.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/secrets/clients.h"

bool trust_store_may_be(const struct call *call) {
    return call->plan->authority && authority_may_extend(call->plan->authority, call->args.first.path);
}

static int open_copy(struct call *call, const struct target *file, enum store_use use) {
    struct authority *authority = call->plan->authority;
    AUTO_FD int fd = handle_reopen(file->fd, O_RDONLY, 0);
    char *bytes = NULL;
    size_t length = 0;
    if (fd < 0 || file_read_fd(call->arena, fd, MAX_STORE_BYTES, &bytes, &length) < 0 ||
        (use == STORE_PEM && length > 0 &&
         (!strstr(bytes, "CERTIFICATE-----") || strstr(bytes, "PRIVATE KEY")))) {
        return -EBADMSG;
    }
    call_release_names(call);
    AUTO_FD int copy = authority_extend(authority, use, bytes, length);
    if (copy < 0 && copy != -EBADMSG) {
        call_refuse(call, "the use of tokens", helper_explain(&authority->helper, call->arena, copy), true);
    }
    return copy < 0 ? copy : handle_reopen(copy, O_RDONLY, 0);
}

long trust_store_open(struct call *call, const struct target *file, int flags) {
    struct authority *authority = call->plan->authority;
    const struct lineage *caller =
        trust_store_may_be(call) && S_ISREG(file->info.stx_mode) ? caller_lineage(&call->auth.caller) : NULL;
    if (!caller) {
        return CALL_RETRY;
    }
    enum store_use use = store_use_of(&(struct store_reader){caller->file, caller->argv, flags & O_CLOEXEC},
                                      file->called ? file->called : file->real,
                                      authority_knows_store(authority, call->arena, file->real));
    if (use == STORE_IGNORED) {
        return CALL_RETRY;
    }
    int copy = use == STORE_PRIVATE ? -1 : open_copy(call, file, use);
    client_note(authority, call_pid(call), caller->file,
                copy < 0 ? CLIENT_READ_OWN_FILE : CLIENT_GOT_AUTHORITY);
    return copy < 0 ? CALL_RETRY : copy;
}
