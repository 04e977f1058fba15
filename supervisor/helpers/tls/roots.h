/* The certificates that the user trusts, against which servers are verified. */
#pragma once

#include <openssl/x509.h>

/* Adds those in a PEM text, and returns how many there are now. No connection may be under way. */
int roots_add(const char *pem, size_t length);
/* For SSL_CTX_set_cert_verify_callback. */
int roots_verify(X509_STORE_CTX *context, void *unused);
