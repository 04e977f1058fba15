/*
 * All that the supervisor and its helpers say to each other.
 *
 * A helper's standard input is a SOCK_SEQPACKET socket, the control socket. Once it has confined itself it
 * writes one int32_t there: 0, or the -errno of its failure. After that it only reads there, a job at a time,
 * and exits at the end of the input. A job comes with a socket of its own, its channel, for the replies.
 *
 * A helper reads hostile bytes, so it may be hostile too. Each of its replies has a fixed size, carries no
 * descriptor, and is checked by the code that receives it.
 */
#pragma once

#include <arpa/nameser.h>
#include <stdint.h>

/* In lib/permwrap. The one argument of each is the supervisor's version, which must be its own. */
#define NETWORK_HELPER_PROGRAM "permwrap-network"
#define TLS_HELPER_PROGRAM "permwrap-tls"

enum helper_job_kind {
    JOB_PROXY,      /* comes with a client's socket; the reply is a proxy_target */
    JOB_DNS_QUERY,  /* comes with a packet; the reply is a dns_question */
    JOB_DNS_ANSWER, /* comes with a packet; the reply is a dns_records */

    /* For the TLS helper. The first comes before the others, and the second before any connection. */
    JOB_AUTHORITY, /* comes with host names, each ended by a NUL; the reply is a tls_authority */
    JOB_ROOTS, /* comes with a file of the certificates that the user trusts; the reply is their int32_t count
                */
    JOB_KEYSTORE, /* comes with a Java keystore, and appends a copy with the authority; the reply is its
                     int32_t size */
    JOB_SWAP,     /* comes with a client's socket and a swap_order; each reply is a swap_report */
};

/* Only the used part of `packet` is sent. */
struct helper_job {
    uint32_t kind;
    unsigned char packet[NS_MAXMSG];
};

enum { PROXY_MAX_HEAD = 64 << 10, PROXY_HEAD_SECONDS = 10, PROXY_IDLE_SECONDS = 15 * 60 };

enum proxy_want {
    PROXY_NOTHING, /* the request was malformed, and the helper has told the client */
    PROXY_BUSY,    /* the helper can take no more connections */
    PROXY_REQUEST,
    PROXY_TUNNEL,
};

struct proxy_target {
    uint16_t want;
    uint16_t port;
    char host[256];
};

/*
 * The supervisor's answer to a proxy_target, with the connected socket attached. If it refuses or cannot
 * connect, it tells the client itself and closes the channel.
 */
struct proxy_connection {
    uint8_t is_upstream; /* the socket leads to the user's own proxy */
    /* Only open the tunnel, send one byte on the channel, and do the same for any further connection. */
    uint8_t hands_back;
};

/* All that is kept of a query: any other part could carry data out. The flags are 0 or not. */
struct dns_question {
    uint16_t id;
    uint16_t type;
    uint16_t class;
    uint16_t buffer_size; /* from its OPT record */
    uint8_t has_opt;
    uint8_t wants_dnssec;
    uint8_t wants_recursion;
    uint8_t authentic_data;
    uint8_t checking_disabled;
    char name[NS_MAXCDNAME]; /* in the query's letter case; empty unless it is a plain query about one name */
};

/*
 * Where the A and AAAA records of an answer are, as the offsets of their type fields. The supervisor takes
 * the addresses from its own copy, so the helper cannot invent one.
 */
struct dns_records {
    uint16_t count;
    uint16_t offsets[NS_MAXMSG / 16];
};

enum { MAX_HOST_BYTES = 32 << 10, MAX_STORE_BYTES = 4 << 20, MAX_ROOTS_BYTES = 16 << 20 };

/* The certificate that the helper's own are signed by. Its key never leaves the helper. */
struct tls_authority {
    char pem[60 << 10];
};

/*
 * The tokens that a connection may use. Each is four strings: a host, the value, its stand-in, and "base64"
 * if both are in that encoding, or else "".
 */
struct swap_order {
    uint16_t port;
    uint8_t is_local; /* the server is on this machine, so that plain HTTP will do */
    char tokens[NS_MAXMSG - 5];
};

enum swap_event {
    SWAP_BUSY,
    SWAP_NEEDS_SERVER, /* the answer comes with a new connection */
    SWAP_HELLO, /* the client starts TLS with a token's host, and the answer says what is known of it */
    SWAP_USED,  /* the token is about to be sent */
    /* Why a token is not sent. */
    SWAP_UNVERIFIED,
    SWAP_WANTS_IDENTITY,
    SWAP_NOT_HTTP,
    SWAP_DISTRUSTED,
    SWAP_OTHER_SITE,
    SWAP_BAD_REQUEST,
    SWAP_EVENTS,
};

/* The helper waits for a swap_answer to each. */
struct swap_report {
    uint16_t event;
    uint16_t token; /* its place in the order */
};

struct swap_answer {
    uint8_t trusts_authority;
    uint8_t may_have_identity; /* a client certificate, which the helper could not show */
};
