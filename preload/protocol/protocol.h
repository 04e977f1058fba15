/* All that the shim and the supervisor know of each other. */
#pragma once

#include <errno.h>
#include <stdint.h>

/* The shim sets this bit above the descriptor in a socket call. The kernel ignores it; the filter may not. */
#define SOCKET_TAG (UINT64_C(1) << 40)
/* Tells the shim to repeat a sendmsg in a child process, where no other thread can swap the descriptor. */
#define SEND_FROM_CHILD EREMOTE

/* Set for the preload engine only: the SOCK_SEQPACKET socket that takes one request per connection. */
#define SOCKET_VARIABLE "PERMWRAP_SOCKET"

/* The kernel's own errno for "restart, or fail with EINTR, as the signal's handler asked". */
enum { ERESTARTSYS = 512 };

/* A syscall, just as the kernel would have reported it. The supervisor reads what its pointers lead to. */
struct shim_request {
    int32_t tid;
    int32_t number;
    /*
     * The descriptor on which the thread awaits the reply in recvmsg. If a signal ends that with EINTR, it
     * shuts down its sending side and waits on.
     */
    int64_t connection;
    uint64_t args[6];
};

/* A new descriptor comes along as SCM_RIGHTS. */
struct shim_reply {
    int64_t result;  /* a value or -errno */
    uint8_t proceed; /* the shim is to make the call itself */
    uint8_t close_on_exec;
};

/*
 * A prctl that no kernel knows, with a struct shim_lookup. It fails with EINVAL in a run that allows every
 * host, and otherwise only if the name is refused.
 */
enum { LOOKUP_OPTION = 0x70776c6b };

struct shim_lookup {
    int32_t family;
    int32_t flags;
    uint16_t port;  /* or 0 */
    char name[256]; /* comes back as the canonical name */
    int32_t error;  /* of getaddrinfo */
    uint32_t count;
    char addresses[64][64];
};

/*
 * A prctl that no kernel knows, with the first three arguments of fstatat. It succeeds for a link in
 * /proc/PID/fd that leads to a socket, if a run of this project started that process.
 */
enum { STAT_SOCKET_OPTION = 0x70777373 };

/* 127.53.53.53. A UDP socket that asks for a resolver is connected to the supervisor's listener here. */
enum { RESOLVER_LISTENER_ADDRESS = 0x7f353535 };
