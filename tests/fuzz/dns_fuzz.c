/*
 * Reads any bytes as a query, as an answer, and as a reply of the helper. The query that would be sent must
 * be about the name that was judged.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "policy/base/text.h"
#include "supervisor/helpers/network/dns.h"
#include "supervisor/monitor/sockets/services/dns_packet.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_question(struct arena *arena, const struct dns_question *question) {
    struct dns_query first;
    struct dns_query again;
    unsigned char refusal[NS_PACKETSZ];
    if (!dns_build_query(arena, question, &first)) {
        return;
    }
    const struct dns_question sent = dns_read_query(first.bytes, first.length);
    if (!dns_build_query(arena, &sent, &again) || !same_text(first.name, again.name) ||
        first.length != again.length || memcmp(first.bytes, again.bytes, first.length) != 0 ||
        dns_read_answer(refusal, dns_build_refusal(&first, refusal)).count != 0) {
        abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct arena arena = {0};
    size = size < NS_MAXMSG ? size : NS_MAXMSG;
    const struct dns_records records = dns_read_answer(data, size);
    for (size_t i = 0; i < records.count; i++) {
        dns_address_at(&arena, data, size, records.offsets[i]);
    }
    struct dns_question question = dns_read_query(data, size);
    check_question(&arena, &question);

    memcpy(&question, data, size < sizeof question ? size : sizeof question);
    check_question(&arena, &question);
    dns_address_at(&arena, data, size, question.id);
    arena_free(&arena);
    return 0;
}
