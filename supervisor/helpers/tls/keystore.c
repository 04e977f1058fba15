#include "supervisor/helpers/tls/keystore.h"

#include <arpa/inet.h>
#include <openssl/pkcs12.h>
#include <string.h>

/* The layout is that of OpenJDK's sun.security.provider.JavaKeyStore. */
enum { MAGIC_SIZE = 8, HEAD_SIZE = 12, DIGEST_SIZE = 20, TRUSTED_ENTRY = 2 };
static const char MAGIC[MAGIC_SIZE] = "\xfe\xed\xfe\xed\0\0\0\2";
/* The password of every JDK's store, and the same in UTF-16 with the words that the digest adds. */
static const char PASSWORD[] = "changeit";
static const char DIGEST_START[] = "\0c\0h\0a\0n\0g\0e\0i\0tMighty Aphrodite";

static void add_number(struct text *output, uint32_t number) {
    number = htonl(number);
    text_add_bytes(output, (const char *)&number, sizeof number);
}

static void add_short_string(struct text *output, const char *string) {
    text_add_bytes(output, (const char[]){0, (char)strlen(string)}, 2);
    text_add(output, string);
}

static void add_entry(struct text *entries, X509 *certificate, uint32_t number) {
    unsigned char *der = NULL;
    int length = i2d_X509(certificate, &der);
    char alias[32];
    (void)snprintf(alias, sizeof alias, "permwrap-%u", number);
    add_number(entries, TRUSTED_ENTRY);
    add_short_string(entries, alias);
    text_add_bytes(entries, (const char[sizeof(uint64_t)]){0}, sizeof(uint64_t)); /* when it was made */
    add_short_string(entries, "X.509");
    add_number(entries, (uint32_t)length);
    text_add_bytes(entries, (const char *)der, length > 0 ? (size_t)length : 0);
    OPENSSL_free(der);
}

/* Returns how many entries it has added. */
static uint32_t read_pkcs12(const unsigned char *store, size_t length, struct text *entries) {
    PKCS12 *whole = d2i_PKCS12(NULL, &store, (long)length);
    STACK_OF(PKCS7) *safes = whole ? PKCS12_unpack_authsafes(whole) : NULL;
    uint32_t count = 0;
    for (int i = 0; i < sk_PKCS7_num(safes); i++) {
        PKCS7 *safe = sk_PKCS7_value(safes, i);
        STACK_OF(PKCS12_SAFEBAG) *bags = PKCS7_type_is_data(safe)
                                             ? PKCS12_unpack_p7data(safe)
                                             : PKCS12_unpack_p7encdata(safe, PASSWORD, -1);
        for (int k = 0; k < sk_PKCS12_SAFEBAG_num(bags); k++) {
            X509 *certificate = PKCS12_SAFEBAG_get1_cert(sk_PKCS12_SAFEBAG_value(bags, k));
            if (certificate) {
                add_entry(entries, certificate, count++);
            }
            X509_free(certificate);
        }
        sk_PKCS12_SAFEBAG_pop_free(bags, PKCS12_SAFEBAG_free);
    }
    sk_PKCS7_pop_free(safes, PKCS7_free);
    PKCS12_free(whole);
    return count;
}

static bool digest_of(const void *bytes, size_t length, unsigned char digest[DIGEST_SIZE]) {
    struct text input = {0};
    text_add_bytes(&input, DIGEST_START, sizeof DIGEST_START - 1);
    text_add_bytes(&input, bytes, length);
    bool is_made = EVP_Digest(input.data, input.length, digest, NULL, EVP_sha1(), NULL);
    text_free(&input);
    return is_made;
}

/* A store with another password is left alone: a program that gives that one would reject the copy. */
static uint32_t read_jks(const unsigned char *store, size_t length, struct text *entries) {
    unsigned char digest[DIGEST_SIZE];
    uint32_t count = 0;
    if (length >= HEAD_SIZE + DIGEST_SIZE && digest_of(store, length - DIGEST_SIZE, digest) &&
        memcmp(digest, store + length - DIGEST_SIZE, DIGEST_SIZE) == 0) {
        memcpy(&count, store + MAGIC_SIZE, sizeof count);
        text_add_bytes(entries, (const char *)store + HEAD_SIZE, length - HEAD_SIZE - DIGEST_SIZE);
    }
    return ntohl(count);
}

bool keystore_extend(const unsigned char *store, size_t length, X509 *added, struct text *output) {
    struct text entries = {0};
    bool is_jks = length >= MAGIC_SIZE && memcmp(store, MAGIC, MAGIC_SIZE) == 0;
    uint32_t count = (is_jks ? read_jks : read_pkcs12)(store, length, &entries);
    add_entry(&entries, added, count);
    text_add_bytes(output, MAGIC, MAGIC_SIZE);
    add_number(output, count + 1);
    text_add_bytes(output, entries.data, entries.length);
    text_free(&entries);
    unsigned char digest[DIGEST_SIZE] = {0};
    bool is_made = count > 0 && digest_of(output->data, output->length, digest);
    text_add_bytes(output, (const char *)digest, sizeof digest);
    return is_made;
}
