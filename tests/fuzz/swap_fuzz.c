/*
 * Reads any bytes as what a client sends the TLS helper: HTTP/1, HTTP/2, a ClientHello or a keystore. The
 * token must come out only where its use was reported, and how the bytes are split must not matter.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/helpers/tls/authority.h"
#include "supervisor/helpers/tls/hello.h"
#include "supervisor/helpers/tls/http1.h"
#include "supervisor/helpers/tls/http2.h"
#include "supervisor/helpers/tls/keystore.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define TOKEN "the-real-token-0123456789"
/* Port 443, not on this machine, and one token. */
static const unsigned char ORDER[] = "\xbb\x01\0a.test\0" TOKEN "\0permwrapStandIn0123456789\0";

static bool count_use(void *uses, enum swap_event event, unsigned token) {
    (void)token;
    *(size_t *)uses += event == SWAP_USED;
    return true;
}

static const char *pass(bool is_http2, const char *bytes, size_t size, size_t step, struct text *output,
                        size_t *uses) {
    struct swap swap = {.verified = "a.test", .report = count_use, .context = uses};
    struct http1 requests = {0};
    struct http2 frames = {.is_from_client = true};
    const char *problem = NULL;
    swap_read_order(&swap, ORDER, sizeof ORDER);
    for (size_t at = 0; at < size && !problem; at += step) {
        size_t length = size - at < step ? size - at : step;
        problem = is_http2 ? http2_pass(&frames, &swap, bytes + at, length, output)
                           : http1_pass(&requests, &swap, bytes + at, length, output);
    }
    http1_free(&requests);
    http2_free(&frames);
    arena_free(&swap.arena);
    return problem ? "refused" : NULL;
}

static void check_requests(bool is_http2, const char *bytes, size_t size) {
    struct text outputs[3] = {{0}};
    size_t uses[3] = {0};
    const char *problem = pass(is_http2, bytes, size, size, &outputs[0], &uses[0]);
    bool differs =
        problem != pass(is_http2, bytes, size, 1 + size % 7, &outputs[1], &uses[1]) || uses[0] != uses[1];
    const char *sent = text_string(&outputs[0]);
    bool leaks = !is_http2 && !uses[0] && memmem(sent, outputs[0].length, TOKEN, strlen(TOKEN)) &&
                 !memmem(bytes, size, "real", 4);
    if (differs || leaks) {
        abort();
    }
    /* What is passed on is well formed, unless it has grown past a limit. */
    if (!problem && outputs[0].length < PROXY_MAX_HEAD / 2 &&
        pass(is_http2, sent, outputs[0].length, size, &outputs[2], &uses[2])) {
        abort();
    }
    for (size_t i = 0; i < COUNT(outputs); i++) {
        text_free(&outputs[i]);
    }
}

static void read_hello(const char *bytes, size_t size) {
    static SSL_CTX *context;
    if (!context) {
        context = SSL_CTX_new(TLS_server_method());
        SSL_CTX_set_client_hello_cb(context, hello_note, NULL);
    }
    struct side client = {.fd = file_in_memory(bytes, size), .tls = SSL_new(context)};
    struct hello hello = {0};
    lseek(client.fd, 0, SEEK_SET);
    hello_read(&client, &hello);
    if (hello.bytes.length > size || memcmp(text_string(&hello.bytes), bytes, hello.bytes.length) != 0) {
        abort();
    }
    side_close(&client);
    hello_free(&hello);
}

static void read_keystore(const uint8_t *data, size_t size) {
    static struct tls_authority authority;
    struct text copy = {0};
    if (!authority_certificate() && !authority_create("a.test", sizeof "a.test", &authority)) {
        abort();
    }
    keystore_extend(data, size, authority_certificate(), &copy);
    text_free(&copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size > 0 && data[0] == SSL3_RT_HANDSHAKE) {
        read_hello((const char *)data, size);
    } else if (size > 0 && (data[0] == 0xfe || data[0] == 0x30)) {
        read_keystore(data, size);
    } else if (size > 0) {
        check_requests(size > 2 && memcmp(data, "PRI", 3) == 0, (const char *)data, size);
    }
    return 0;
}
