/* Reads any bytes as a query and as an answer. A cleaned query must be about the name that was judged. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "supervisor/monitor/sockets/services/packet.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct arena arena = {0};
    struct query_packet first;
    struct query_packet again;
    const char **hosts = NULL;
    packet_read_addresses(&arena, data, size, &hosts);
    if (packet_read_query(&arena, data, size, &first)) {
        unsigned char refusal[DNS_LONGEST_QUERY];
        if (!packet_read_query(&arena, first.bytes, first.length, &again) ||
            strcmp(first.name, again.name) != 0 || first.length != again.length ||
            memcmp(first.bytes, again.bytes, first.length) != 0 ||
            packet_read_addresses(&arena, refusal, packet_refuse(&first, refusal), &hosts) != 0) {
            abort();
        }
    }
    arena_free(&arena);
    return 0;
}
