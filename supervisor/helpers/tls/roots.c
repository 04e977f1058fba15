#include "supervisor/helpers/tls/roots.h"

#include <openssl/pem.h>
#include <string.h>

#include "policy/base/text.h"

enum { MAX_CANDIDATES = 64 };

/* Kept as DER: OpenSSL 3 takes 50 ms to parse a system's store, and a chain needs only one or two of them. */
static struct root {
    unsigned char *der;
    long length;
} * roots;
static size_t root_count;

int roots_add(const char *pem, size_t length) {
    static struct arena arena;
    BIO *input = BIO_new_mem_buf(pem, (int)length);
    for (int left = BIO_pending(input), before = left + 1; left > 0 && left < before;
         left = BIO_pending(input)) {
        char *label = NULL;
        char *headers = NULL;
        struct root root = {0};
        before = left;
        if (PEM_read_bio(input, &label, &headers, &root.der, &root.length) &&
            ends_with(label, "CERTIFICATE")) {
            ARENA_PUSH(&arena, roots, root_count, root);
        } else {
            OPENSSL_free(root.der);
        }
        OPENSSL_free(label);
        OPENSSL_free(headers);
    }
    BIO_free(input);
    return (int)root_count;
}

/* Adds each root that has the name of the certificate's issuer anywhere in it. */
static void add_candidates(STACK_OF(X509) * trusted, bool *is_taken, const X509 *certificate) {
    const unsigned char *name = NULL;
    size_t length = 0;
    X509_NAME_get0_der(X509_get_issuer_name(certificate), &name, &length);
    for (size_t i = 0; length && i < root_count && sk_X509_num(trusted) < MAX_CANDIDATES; i++) {
        const unsigned char *der = roots[i].der;
        if (!is_taken[i] && memmem(der, (size_t)roots[i].length, name, length)) {
            X509 *root = d2i_X509_AUX(NULL, &der, roots[i].length);
            if (root && !sk_X509_push(trusted, root)) {
                X509_free(root);
            }
            is_taken[i] = true;
        }
    }
}

int roots_verify(X509_STORE_CTX *context, void *unused) {
    (void)unused;
    STACK_OF(X509) *shown = X509_STORE_CTX_get0_untrusted(context);
    STACK_OF(X509) *trusted = sk_X509_new_null();
    struct arena arena = {0};
    bool *is_taken = arena_alloc(&arena, root_count + 1);
    for (int i = 0; trusted && i < sk_X509_num(shown); i++) {
        add_candidates(trusted, is_taken, sk_X509_value(shown, i));
    }
    /* As in curl and Go, any certificate in the store will do, whether or not it has signed itself. */
    X509_STORE_CTX_set_flags(context, X509_V_FLAG_PARTIAL_CHAIN);
    X509_STORE_CTX_set0_trusted_stack(context, trusted);
    int is_verified = trusted && X509_verify_cert(context) == 1;
    sk_X509_pop_free(trusted, X509_free);
    arena_free(&arena);
    return is_verified;
}
