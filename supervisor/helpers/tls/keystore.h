/* Adds a certificate to Java's trust store. It is pure. */
#pragma once

#include <openssl/x509.h>

#include "policy/base/text.h"

/* Reads JKS or PKCS #12, and writes JKS, which Java takes for either. Returns false if it cannot be read. */
bool keystore_extend(const unsigned char *store, size_t length, X509 *added, struct text *output);
