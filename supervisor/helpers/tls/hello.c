#include "supervisor/helpers/tls/hello.h"

#include <poll.h>
#include <unistd.h>

#include "supervisor/helpers/protocol/messages.h"
#include "supervisor/kernel/clock.h"

/* What comes before the first name (RFC 6066, 3) and the first protocol (RFC 7301, 3.1). */
enum { BEFORE_NAME = 5, BEFORE_PROTOCOLS = 2, PIECE = 4096 };

static void add_extension(struct text *text, SSL *tls, unsigned type, size_t skipped) {
    const unsigned char *bytes = NULL;
    size_t length = 0;
    if (SSL_client_hello_get0_ext(tls, type, &bytes, &length) && length > skipped) {
        text_add_bytes(text, (const char *)bytes + skipped, length - skipped);
    }
}

int hello_note(SSL *tls, int *alert, void *unused) {
    (void)alert;
    (void)unused;
    struct hello *hello = SSL_get_app_data(tls);
    if (hello->is_complete) {
        return SSL_CLIENT_HELLO_SUCCESS;
    }
    add_extension(&hello->name, tls, TLSEXT_TYPE_server_name, BEFORE_NAME);
    add_extension(&hello->protocols, tls, TLSEXT_TYPE_application_layer_protocol_negotiation,
                  BEFORE_PROTOCOLS);
    hello->is_complete = true;
    return SSL_CLIENT_HELLO_RETRY;
}

bool hello_read(struct side *client, struct hello *hello) {
    BIO *input = BIO_new(BIO_s_mem());
    SSL_set_bio(client->tls, input, BIO_new(BIO_s_null()));
    SSL_set_app_data(client->tls, hello);
    SSL_set_accept_state(client->tls);
    long deadline = now_ms() + PROXY_HEAD_SECONDS * 1000L;
    do {
        char piece[PIECE];
        long left = deadline - now_ms();
        ssize_t length =
            left > 0 && poll(&(struct pollfd){.fd = client->fd, .events = POLLIN}, 1, (int)left) > 0
                ? read(client->fd, piece, sizeof piece)
                : 0;
        if (length <= 0) {
            return false;
        }
        text_add_bytes(&hello->bytes, piece, (size_t)length);
        BIO_write(input, piece, (int)length);
    } while (SSL_get_error(client->tls, SSL_do_handshake(client->tls)) == SSL_ERROR_WANT_READ &&
             hello->bytes.length < PROXY_MAX_HEAD);
    return hello->is_complete && BIO_pending(input) == 0;
}

void hello_free(struct hello *hello) {
    text_free(&hello->bytes);
    text_free(&hello->name);
    text_free(&hello->protocols);
}
