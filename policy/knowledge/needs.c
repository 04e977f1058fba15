#include "policy/knowledge/needs.h"

#include "policy/base/text.h"
#include "policy/knowledge/path_lists.h"
#include "policy/rules/ruling.h"

/* GnuPG has no way to sign that does not also decrypt, and ssh-agent none that does not also log in. */
const struct need NEEDS[] = {
    {"gpg-signing", "sign and decrypt with gpg, through its agent",
     .reads = "~/.gnupg ~/.gnupg/gpg.conf ~/.gnupg/common.conf ~/.gnupg/pubring.kbx ~/.gnupg/pubring.gpg "
              "~/.gnupg/trustdb.gpg",
     .writes = "~/.gnupg/.#lk* ~/.gnupg/*.lock",
     .sockets = "~/.gnupg/S.gpg-agent %r/gnupg/S.gpg-agent ~/.gnupg/S.keyboxd %r/gnupg/S.keyboxd"},
    {"ssh-agent", "sign and log in with the keys in your ssh-agent",
     .reads = "~/.ssh/*.pub ~/.ssh/allowed_signers",
     .sockets = "/tmp/ssh-*/agent.* ~/.ssh/agent/* %r/ssh-agent %r/ssh-agent.socket %r/openssh_agent "
                "%r/keyring/ssh %r/gcr/ssh %r/gnupg/S.gpg-agent.ssh ~/.gnupg/S.gpg-agent.ssh "
                "~/.1password/agent.sock"},
    /* node_modules records its store, and pnpm refuses to go on with another. So a project cannot have its
       own. */
    {"pnpm-store", "change pnpm's store, from which your other projects get their packages too",
     .writes =
         "~/.local/share/pnpm/store ~/.local/share/pnpm/store/* ~/.local/share/pnpm/.tools "
         "~/.local/share/pnpm/.tools/* %r/pnpm-store-operation-locks-* /tmp/pnpm-store-operation-locks-*"},
    {0},
};

const struct need *need_of_path(struct arena *arena, const struct places *places, const char *real,
                                unsigned access) {
    for (const struct need *need = NEEDS; need->name; need++) {
        if (path_is_listed(arena, places, real, need->writes) ||
            ((access & ACCESS_READ) && path_is_listed(arena, places, real, need->reads)) ||
            ((access & ACCESS_CONNECT) && path_is_listed(arena, places, real, need->sockets))) {
            return need;
        }
    }
    return NULL;
}

const struct need *need_named(const char *name) {
    const struct need *need = NEEDS;
    while (need->name && !same_text(need->name, name)) {
        need++;
    }
    return need->name ? need : NULL;
}

const char *need_restricted_socket(struct arena *arena, const struct places *places, const char *real) {
    return path_is_listed(arena, places, real, "~/.gnupg/S.gpg-agent %r/gnupg/S.gpg-agent")
               ? arena_printf(arena, "%s.extra", real)
               : NULL;
}
