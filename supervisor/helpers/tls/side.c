#include "supervisor/helpers/tls/side.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/err.h>
#include <poll.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/kernel/clock.h"

void side_set_blocking(const struct side *side, bool blocks) {
    fcntl(side->fd, F_SETFL, blocks ? 0 : O_NONBLOCK);
}

static BIO *buffered(int fd) {
    BIO *buffer = BIO_new(BIO_f_buffer());
    return BIO_push(buffer, BIO_new_socket(fd, BIO_NOCLOSE));
}

/*
 * Several records go into each read and write, which would otherwise cost more than the cipher. OpenSSL's own
 * read-ahead would move all the rest of its buffer after each record.
 */
void side_attach(struct side *side) {
    BIO *input = buffered(side->fd);
    BIO *output = buffered(side->fd);
    BIO_set_read_buffer_size(input, SIDE_BUFFER);
    BIO_set_write_buffer_size(output, SIDE_BUFFER + SSL3_RT_MAX_PACKET_SIZE);
    SSL_set_bio(side->tls, input, output);
}

static int wait_for(struct side *side, int events) {
    side->waits = (short)(side->waits | events);
    return -EAGAIN;
}

static int failure(struct side *side, int result) {
    int error = SSL_get_error(side->tls, result);
    if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE) {
        return wait_for(side, error == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT);
    }
    return error == SSL_ERROR_ZERO_RETURN ? 0 : -EPIPE;
}

bool side_shake_hands(struct side *side, int seconds) {
    long deadline = now_ms() + seconds * 1000L;
    for (;;) {
        ERR_clear_error();
        side->waits = 0;
        int result = SSL_do_handshake(side->tls);
        long left = deadline - now_ms();
        if (result == 1 || failure(side, result) != -EAGAIN || left <= 0) {
            side_flush(side, false); /* an alert may be left */
            return result == 1;
        }
        poll(&(struct pollfd){.fd = side->fd, .events = side->waits}, 1, (int)left);
    }
}

static long plain_result(struct side *side, long result, int events) {
    return result >= 0 ? result : errno == EAGAIN ? wait_for(side, events) : -EPIPE;
}

long side_read(struct side *side, char *buffer, size_t size) {
    if (!side->tls) {
        return plain_result(side, read(side->fd, buffer, size), POLLIN);
    }
    ERR_clear_error();
    int result = SSL_read(side->tls, buffer, (int)size);
    return result > 0 ? result : failure(side, result);
}

long side_write(struct side *side, const char *bytes, size_t length) {
    if (!side->tls) {
        return plain_result(side, write(side->fd, bytes, length), POLLOUT);
    }
    ERR_clear_error();
    int result = SSL_write(side->tls, bytes, (int)length);
    return result > 0 ? result : failure(side, result) == -EAGAIN ? -EAGAIN : -EPIPE;
}

int side_flush(struct side *side, bool ends) {
    if (!side->tls) {
        return 0;
    }
    BIO *output = SSL_get_wbio(side->tls);
    if (BIO_flush(output) > 0 && ends && !(SSL_get_shutdown(side->tls) & SSL_SENT_SHUTDOWN)) {
        SSL_shutdown(side->tls);
    }
    return BIO_flush(output) > 0 ? 0 : BIO_should_retry(output) ? wait_for(side, POLLOUT) : -EPIPE;
}

void side_close(struct side *side) {
    SSL_free(side->tls);
    side->tls = NULL;
    close_fd(&side->fd);
}
