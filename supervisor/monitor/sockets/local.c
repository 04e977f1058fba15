#include "supervisor/monitor/sockets/local.h"
#include "supervisor/monitor/sockets/network.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/decide/files/file.h"
#include "policy/knowledge/needs.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/kernel/hash_set.h"
#include "supervisor/kernel/landlock.h"
#include "supervisor/kernel/process.h"
#include "supervisor/monitor/authorize/authorize.h"
#include "supervisor/monitor/paths/made.h"
#include "supervisor/monitor/paths/permit.h"
#include "supervisor/monitor/recording/recording.h"

enum { PATH_OFFSET = offsetof(struct sockaddr_un, sun_path), CHILD_STACK_SIZE = 256 << 10 };

/* They look up host names for whoever asks. libc does without them. */
static const char RESOLVERS[] = "/run/nscd/socket /var/run/nscd/socket /run/avahi-daemon/socket "
                                "/run/systemd/resolve/io.systemd.Resolve";

/* As ss shows it, with an @ for each NUL. A real @ or backslash is escaped, so no two names look alike. */
static const char *abstract_name(struct arena *arena, const struct address *address) {
    struct text text = {0};
    for (size_t i = 0; i + PATH_OFFSET < address->length; i++) {
        const char *byte = &address->local.sun_path[i];
        text_add(&text, *byte == '@' || *byte == '\\' ? "\\" : "");
        text_add_bytes(&text, *byte ? byte : "@", 1);
    }
    const char *name = arena_strdup(arena, text_string(&text));
    text_free(&text);
    return name;
}

/* Sockets of different types do not share names. */
static uint64_t abstract_hash(const struct socket *socket, const char *name) {
    return hash_text((uint64_t)socket->type, name);
}

static int open_unix_socket(int type) {
    return socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
}

static int permit_abstract(struct call *call, const struct socket *socket, const struct address *address,
                           bool *ret_own) {
    const char *name = abstract_name(call->arena, address);
    *ret_own = live_sockets_has(&network_of(call)->abstract_sockets, abstract_hash(socket, name)) == 1;
    if (*ret_own) {
        return 0;
    }
    /* Clients try such a name first and then a path. What is not there fails without a prompt. */
    AUTO_FD int probe = open_unix_socket(socket->type);
    if (probe >= 0 && bind(probe, &address->any, address->length) == 0) {
        return -ECONNREFUSED;
    }
    const struct judge judge = authorize_judge(&call->auth);
    struct ruling ruling = RULING_EMPTY;
    decide_file(&judge, &(struct file_facts){.route = ROUTE_SYSCALL, .real = name}, ACCESS_WRITE, &ruling);
    return authorize(&call->auth, &ruling, AUTHORIZE_LOG_USE);
}

bool local_is_absent_resolver(const struct call *call, const char *path) {
    return path && word_in(path, RESOLVERS) && (!network_of(call)->open || access(path, F_OK) < 0);
}

static struct operand operand_for(const char *path) {
    return (struct operand){.present = true, .dirfd = AT_FDCWD, .path = path, .base = -1};
}

/* gpg-agent's main socket exports private keys. A caller that may not read them gets the restricted one. */
static int restrict_agent(struct call *call, struct target *socket) {
    const char *restricted = need_restricted_socket(call->arena, call->plan->places, socket->real);
    if (!restricted) {
        return 0;
    }
    const struct target keys = {
        .real = path_resolve_from(call->arena, call->plan->places->home, GPG_PRIVATE_KEYS, NULL),
        .fd = -1,
        .parent = -1};
    if (permit_weigh(call, &keys, ACCESS_READ).ruling.deciding.action == ACTION_ALLOW) {
        return 0;
    }
    socket->fd = call_own(call, handle_open(AT_FDCWD, restricted, 0, RESOLVE_NO_SYMLINKS));
    if (socket->fd < 0) {
        call_refuse(call, socket->real,
                    "it can export private keys, and gpg-agent has no extra-socket beside it to use instead",
                    false);
        return -EACCES;
    }
    return 0;
}

static int permit_path(struct call *call, struct address *address, bool *ret_own) {
    struct operand operand = operand_for(address_path(address));
    struct target target;
    int result = resolve_file(call, &operand, RESOLVE_FOLLOW, 0, &target);
    if (result < 0 || !S_ISSOCK(target.info.stx_mode)) {
        return result < 0 ? result : -ECONNREFUSED;
    }
    *ret_own = made_has(call, FILE_MADE, &target.info);
    if (local_is_absent_resolver(call, target.real)) {
        return -ENOENT;
    }
    result = permit(call, &target, ACCESS_WRITE);
    result = result == 0 && !*ret_own ? restrict_agent(call, &target) : result;
    *address = address_from_path(handle_link(target.fd).path);
    return result;
}

int local_permit(struct call *call, const struct socket *socket, struct address *address, bool *ret_own) {
    *ret_own = false;
    if (address_path(address)) {
        return permit_path(call, address, ret_own);
    }
    if (address->any.sa_family != AF_UNIX || address->length <= PATH_OFFSET ||
        address->length > sizeof address->local) {
        return -EINVAL;
    }
    return permit_abstract(call, socket, address, ret_own);
}

struct binding {
    int socket;
    struct address address;
    int start; /* the folder that the address is relative to */
    mode_t umask;
    struct landlock landlock;
    int result;
};

static int bind_in_child(void *argument) {
    struct binding *binding = argument;
    umask(binding->umask);
    binding->result = fchdir(binding->start) < 0 ? -errno : landlock_enter(&binding->landlock);
    if (binding->result == 0 && bind(binding->socket, &binding->address.any, binding->address.length) < 0) {
        binding->result = -errno;
    }
    return 0;
}

/* Whether the supervisor finds the same folder under that path. Through /proc/self it does not. */
static bool leads_to(struct call *call, int start, const char *path, const struct target *entry) {
    const char *folder = arena_printf(call->arena, "%.*s.", (int)(entry->name - path), path);
    struct statx found;
    struct statx judged;
    return handle_stat(start, folder, &found) == 0 && handle_stat(entry->parent, "", &judged) == 0 &&
           same_file(&found, &judged);
}

/*
 * The socket's name is the very text that bind is given, so the path must be resolved a second time, from the
 * caller's directory. A child does that, confined to the folder that was judged.
 */
static int bind_entry(struct call *call, struct binding *binding, const struct target *entry) {
    const struct creator *creator = call_creator(call);
    int result =
        creator ? landlock_create(&binding->landlock, network_of(call)->landlock_abi, false) : -ESRCH;
    if (result < 0) {
        return result;
    }
    call_own(call, binding->landlock.fd);
    landlock_grant(&binding->landlock, path_parent(call->arena, entry->real), FS_MAKE_SOCK);
    binding->umask = creator->umask;
    binding->result = -EINTR;
    char *stack = arena_alloc(call->arena, CHILD_STACK_SIZE);
    /* The supervisor's first thread collects it. */
    if (__clone(bind_in_child, stack + CHILD_STACK_SIZE, CLONE_VM | CLONE_VFORK | CLONE_FILES | SIGCHLD,
                binding) < 0) {
        return -errno;
    }
    return binding->result;
}

static int bind_path(struct call *call, const struct socket *socket, const struct address *address) {
    struct operand operand = operand_for(address_path(address));
    struct target entry;
    int result = resolve_entry(call, &operand, 0, &entry);
    if (result < 0 || entry.exists) {
        return result < 0 ? result : -EADDRINUSE;
    }
    result = permit(call, &entry, ACCESS_WRITE);
    if (result < 0) {
        return result;
    }
    struct binding binding = {.socket = socket->fd,
                              .address = *address,
                              .start = operand.path[0] == '/' ? entry.parent : operand.base};
    if (!leads_to(call, binding.start, operand.path, &entry)) {
        binding.start = entry.parent;
        binding.address = address_from_path(entry.name);
    }
    struct journal_step step;
    result = record_addition(call, &step, &entry, NULL);
    result = result < 0 ? result : (int)record_end(&step, bind_entry(call, &binding, &entry));
    if (result == 0) {
        made_note(call, entry.parent, entry.name, entry.real);
    }
    return result;
}

int local_bind(struct call *call, const struct socket *socket, const struct address *address) {
    if (address_path(address)) {
        return bind_path(call, socket, address);
    }
    struct address bound; /* the kernel picks a name for an empty address */
    if (bind(socket->fd, &address->any, address->length) < 0) {
        return -errno;
    }
    if (address_of(socket->fd, &bound) == 0 && !address_path(&bound)) {
        live_sockets_add(&network_of(call)->abstract_sockets, socket->fd,
                         abstract_hash(socket, abstract_name(call->arena, &bound)));
    }
    return 0;
}
