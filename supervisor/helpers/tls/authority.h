/* The run's certificate authority. It exists only in this process, and can vouch only for the tokens' hosts.
 */
#pragma once

#include <openssl/ssl.h>
#include <stdbool.h>

#include "supervisor/helpers/protocol/messages.h"

/* `hosts` are `length` bytes of names and addresses, each ended by a NUL. Call it once, before the others. */
bool authority_create(const char *hosts, size_t length, struct tls_authority *ret_authority);
X509 *authority_certificate(void);
/* Call it once, before authority_certify. Many runs never connect, and so need none. */
bool authority_make_server_key(void);
/* Gives the server's side of a connection a certificate for a host. */
bool authority_certify(SSL *tls, const char *host);
/* An address as OpenSSL reads it, or NULL for a name. Free it with OPENSSL_free. */
char *authority_bare_address(const char *host);
