/* Reads any bytes as a request. What the proxy would pass on must mean the same when it is read again. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "supervisor/helpers/network/request.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char END[] = "\r\n\r\n";

static void check_chunks(struct proxy_request *first, struct proxy_request *again, const char *body,
                         size_t length) {
    struct text sent = {0};
    struct text resent = {0};
    if (request_read_chunks(first, body, length, &sent) == CHUNKS_COMPLETE &&
        (request_read_chunks(again, sent.data, sent.length, &resent) != CHUNKS_COMPLETE ||
         sent.length != resent.length || memcmp(sent.data, resent.data, sent.length) != 0)) {
        abort();
    }
    text_free(&sent);
    text_free(&resent);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *bytes = (const char *)data;
    const char *end = memmem(bytes, size, END, strlen(END));
    size_t head_length = end ? (size_t)(end - bytes) + strlen(END) : size;
    struct arena arena = {0};
    struct proxy_request first;
    struct proxy_request again;
    response_status(bytes, head_length);
    if (!request_read_head(&arena, bytes, head_length, &first)) {
        size_t length = strlen(first.for_proxy);
        if (request_read_head(&arena, first.for_proxy, length, &again) ||
            strstr(first.for_proxy, END) + strlen(END) != first.for_proxy + length ||
            !same_text(first.target.host, again.target.host) || first.target.port != again.target.port ||
            first.head.is_tunnel != again.head.is_tunnel || !same_text(first.for_proxy, again.for_proxy) ||
            (!first.head.is_tunnel && first.head.body != again.head.body)) {
            abort();
        }
        if (!first.head.is_tunnel && first.head.body == BODY_CHUNKED) {
            check_chunks(&first, &again, bytes + head_length, size - head_length);
        }
    }
    arena_free(&arena);
    return 0;
}
