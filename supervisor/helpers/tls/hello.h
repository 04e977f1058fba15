/* Reads a client's first TLS message without answering it, so that it can still go to the server untouched.
 */
#pragma once

#include "policy/base/text.h"
#include "supervisor/helpers/tls/side.h"

/* A zeroed one is empty. */
struct hello {
    struct text bytes;     /* all that the client has sent */
    struct text name;      /* the server's, if the client gives it */
    struct text protocols; /* its ALPN list, as on the wire */
    bool is_complete;
};

/* For SSL_CTX_set_client_hello_cb. */
int hello_note(SSL *tls, int *alert, void *unused);
/* Returns false if the client has sent anything but one whole ClientHello. Else its handshake can go on. */
bool hello_read(struct side *client, struct hello *hello);
void hello_free(struct hello *hello);
