/*
 * The supervisor parses no DNS. The helper does, and these functions check what it says. A query goes out as
 * a new packet that is built from the judged name, so even a helper that lies cannot send out another.
 */
#pragma once

#include <stdbool.h>

#include "policy/base/arena.h"
#include "supervisor/helpers/protocol/messages.h"

struct dns_query {
    const char *name; /* as host_normal spells it */
    unsigned char bytes[NS_PACKETSZ];
    size_t length;
    size_t question_end;
};

/* False unless the question is about a well-formed name. */
bool dns_build_query(struct arena *arena, const struct dns_question *question, struct dns_query *ret_query);
/* Writes the answer "no such name", and returns its length. */
size_t dns_build_refusal(const struct dns_query *query, unsigned char answer[NS_PACKETSZ]);
/* The address in the A or AAAA record whose type field is at `offset`, or NULL if no such record is there. */
const char *dns_address_at(struct arena *arena, const unsigned char *answer, size_t length, size_t offset);
