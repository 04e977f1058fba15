/* Reads any bytes as the head of a request. What the proxy would pass on must mean the same when read again.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "policy/base/text.h"
#include "supervisor/monitor/sockets/services/request.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct arena arena = {0};
    struct proxy_request first;
    struct proxy_request again;
    if (proxy_chunk_size((const char *)data, size) < -1) {
        abort();
    }
    if (!proxy_request_parse(&arena, (const char *)data, size, &first)) {
        size_t length = strlen(first.for_proxy);
        if (proxy_request_parse(&arena, first.for_proxy, length, &again) ||
            strstr(first.for_proxy, "\r\n\r\n") + strlen("\r\n\r\n") != first.for_proxy + length ||
            !same_text(first.target.host, again.target.host) || first.target.port != again.target.port ||
            first.is_tunnel != again.is_tunnel || !same_text(first.for_proxy, again.for_proxy) ||
            (!first.is_tunnel && first.body != again.body)) {
            abort();
        }
    }
    arena_free(&arena);
    return 0;
}
