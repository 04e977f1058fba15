/* As much of DNS as it takes to judge a query and to learn from its answer. */
#pragma once

#include <stdbool.h>

#include "policy/base/arena.h"

enum { DNS_HEADER = 12, DNS_LONGEST_QUERY = 512, DNS_LONGEST_ANSWER = 65535 };

struct query_packet {
    const char *name; /* as host_normal spells it */
    /* The query, with nothing but its question and its buffer size: other parts could carry data out. */
    unsigned char bytes[DNS_LONGEST_QUERY];
    size_t length;
    size_t question_end;
};

/* False unless it is a plain query with one question, about a well-formed name. */
bool packet_read_query(struct arena *arena, const unsigned char *bytes, size_t length,
                       struct query_packet *ret_query);
/* Writes the answer "no such name", and returns its length. */
size_t packet_refuse(const struct query_packet *query, unsigned char answer[DNS_LONGEST_QUERY]);
/* The hosts in an answer's A and AAAA records. Returns their number. */
size_t packet_read_addresses(struct arena *arena, const unsigned char *bytes, size_t length,
                             const char ***ret_hosts);
