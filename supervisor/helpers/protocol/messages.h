/*
 * All that the supervisor and the network helper say to each other.
 *
 * The helper's standard input is a SOCK_SEQPACKET socket, the control socket. Once it has confined itself it
 * writes one int32_t there: 0, or the -errno of its failure. After that it only reads there, a job at a time,
 * and exits at the end of the input. A job comes with a socket of its own, its channel, for the replies.
 *
 * The helper reads hostile bytes, so it may be hostile too. Each of its replies has a fixed size, carries no
 * descriptor, and is checked by the code that receives it.
 */
#pragma once

#include <arpa/nameser.h>
#include <stdint.h>

/* In lib/permwrap. Its one argument is the supervisor's version, which must be its own. */
#define HELPER_PROGRAM "permwrap-network"

enum helper_job_kind {
    JOB_PROXY,      /* comes with a client's socket; the reply is a proxy_target */
    JOB_DNS_QUERY,  /* comes with a packet; the reply is a dns_question */
    JOB_DNS_ANSWER, /* comes with a packet; the reply is a dns_records */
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
