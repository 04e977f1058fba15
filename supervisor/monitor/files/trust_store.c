#include "supervisor/monitor/files/trust_store.h"

#include <fcntl.h>
#include <string.h>

#include "policy/base/file.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/secrets/clients.h"

bool trust_store_may_be(const struct call *call) {
    return call->plan->authority && authority_may_extend(call->plan->authority, call->args.first.path);
}

static int open_copy(struct call *call, enum store_use use, const char *bytes, size_t length) {
    struct authority *authority = call->plan->authority;
    call_release_names(call);
    AUTO_FD int copy = authority_extend(authority, use, bytes, length);
    if (copy < 0 && copy != -EBADMSG) {
        call_refuse(call, "the use of tokens", helper_explain(&authority->helper, call->arena, copy), true);
    }
    return copy < 0 ? copy : handle_reopen(copy, O_RDONLY, 0);
}

/* Sets `*ret_copy` if the caller is to get one. */
static enum client_fact read_store(struct call *call, const struct target *file, enum store_use use,
                                   int *ret_copy) {
    AUTO_FD int fd = handle_reopen(file->fd, O_RDONLY, 0);
    char *bytes = NULL;
    size_t length = 0;
    if (fd < 0 || file_read_fd(call->arena, fd, MAX_STORE_BYTES, &bytes, &length) < 0) {
        return CLIENT_READ_OWN_AUTHORITY;
    }
    if (use != STORE_JAVA && length > 0 &&
        (!strstr(bytes, "CERTIFICATE-----") || strstr(bytes, "PRIVATE KEY"))) {
        return CLIENT_READ_KEY;
    }
    bool depends = use == STORE_PEM_IF_TRUSTED || use == STORE_REPLACING;
    if (use == STORE_PRIVATE || (depends && !authority_has_root_of(call->plan->authority, bytes))) {
        return CLIENT_READ_OWN_AUTHORITY;
    }
    if (use == STORE_REPLACING) {
        return CLIENT_REJECTS;
    }
    *ret_copy = open_copy(call, use, bytes, length);
    return *ret_copy < 0 ? CLIENT_READ_OWN_AUTHORITY : CLIENT_GOT_AUTHORITY;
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
    int copy = -1;
    if (use != STORE_IGNORED) {
        client_note(authority, call_pid(call), caller->file, read_store(call, file, use, &copy));
    }
    return copy < 0 ? CALL_RETRY : copy;
}
