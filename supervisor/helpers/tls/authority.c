#include "supervisor/helpers/tls/authority.h"

#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>
#include <string.h>

#include "policy/base/text.h"

#define ONE_V4 "255.255.255.255"
#define ONE_V6 "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff"

enum { DAY = 24 * 60 * 60, DAYS_VALID = 365 };

static EVP_PKEY *authority_key;
static EVP_PKEY *server_key;
static X509 *authority;

static bool add_extension(X509 *certificate, X509 *issuer, int kind, const char *value) {
    X509V3_CTX context;
    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, &context, kind, value);
    bool is_added = extension && X509_add_ext(certificate, extension, -1);
    X509_EXTENSION_free(extension);
    return is_added;
}

/* X509_set_pubkey sets up every encoder and decoder, which is a third of the helper's start. */
static bool set_key_bytes(X509 *certificate, EVP_PKEY *key) {
    unsigned char *point = NULL;
    int length = (int)EVP_PKEY_get1_encoded_public_key(key, &point);
    bool is_set = length > 0 && X509_PUBKEY_set0_param(X509_get_X509_PUBKEY(certificate),
                                                       OBJ_nid2obj(NID_X9_62_id_ecPublicKey), V_ASN1_OBJECT,
                                                       OBJ_nid2obj(NID_X9_62_prime256v1), point, length);
    OPENSSL_free(is_set ? NULL : point);
    return is_set;
}

/* With no common name, which some clients would hold to the authority's limits on host names. */
static X509 *start_certificate(EVP_PKEY *key, X509 *issuer) {
    uint64_t serial = 0;
    X509 *made = RAND_bytes((unsigned char *)&serial, sizeof serial) == 1 ? X509_new() : NULL;
    if (!made) {
        return NULL;
    }
    issuer = issuer ? issuer : made;
    char name[64];
    (void)snprintf(name, sizeof name, "permwrap %016llx", (unsigned long long)serial);
    if (X509_set_version(made, X509_VERSION_3) &&
        ASN1_INTEGER_set_uint64(X509_get_serialNumber(made), serial >> 1) &&
        X509_gmtime_adj(X509_getm_notBefore(made), -DAY) &&
        X509_gmtime_adj(X509_getm_notAfter(made), (long)DAYS_VALID * DAY) &&
        (issuer == made ? set_key_bytes(made, key) : X509_set_pubkey(made, key)) &&
        X509_NAME_add_entry_by_NID(X509_get_subject_name(made), NID_organizationName, MBSTRING_ASC,
                                   (const unsigned char *)name, -1, -1, 0) &&
        X509_set_issuer_name(made, X509_get_subject_name(issuer)) &&
        add_extension(made, issuer, NID_subject_key_identifier, "hash") &&
        add_extension(made, issuer, NID_authority_key_identifier, "keyid:always")) {
        return made;
    }
    X509_free(made);
    return NULL;
}

char *authority_bare_address(const char *host) {
    if (host[0] == '[') {
        return OPENSSL_strndup(host + 1, strlen(host) - 2);
    }
    return host[strspn(host, "0123456789.")] ? NULL : OPENSSL_strdup(host);
}

/* A kind of name that the limits do not mention would be unlimited, so each has an entry that leads nowhere.
 */
static bool add_limits(X509 *certificate, const char *hosts, size_t length) {
    struct text limits = {0};
    text_add(&limits, "critical,permitted;DNS:invalid,permitted;IP:0.0.0.0/" ONE_V4);
    for (const char *host = hosts; host < hosts + length; host += strlen(host) + 1) {
        char *address = authority_bare_address(host);
        if (address) {
            text_addf(&limits, ",permitted;IP:%s/%s", address, host[0] == '[' ? ONE_V6 : ONE_V4);
        } else if (strcmp(host, "localhost") == 0) {
            text_add(&limits,
                     ",permitted;DNS:localhost,permitted;IP:127.0.0.1/" ONE_V4 ",permitted;IP:::1/" ONE_V6);
        } else {
            text_addf(&limits, ",permitted;DNS:%s", host + (starts_with(host, "*.") ? 2 : 0));
        }
        OPENSSL_free(address);
    }
    bool is_added = add_extension(certificate, certificate, NID_name_constraints, limits.data);
    text_free(&limits);
    return is_added;
}

bool authority_create(const char *hosts, size_t length, struct tls_authority *ret_authority) {
    authority_key = EVP_EC_gen("P-256");
    authority = authority_key ? start_certificate(authority_key, NULL) : NULL;
    BIO *pem = BIO_new(BIO_s_mem());
    bool is_made = authority && pem &&
                   add_extension(authority, authority, NID_basic_constraints, "critical,CA:TRUE,pathlen:0") &&
                   add_extension(authority, authority, NID_key_usage, "critical,keyCertSign") &&
                   add_limits(authority, hosts, length) &&
                   X509_sign(authority, authority_key, EVP_sha256()) && PEM_write_bio_X509(pem, authority) &&
                   BIO_pending(pem) < (int)sizeof ret_authority->pem &&
                   BIO_read(pem, ret_authority->pem, sizeof ret_authority->pem) > 0;
    BIO_free(pem);
    return is_made;
}

bool authority_make_server_key(void) {
    server_key = EVP_EC_gen("P-256");
    return server_key;
}

X509 *authority_certificate(void) {
    return authority;
}

bool authority_certify(SSL *tls, const char *host) {
    char *address = authority_bare_address(host);
    struct text name = {0};
    text_addf(&name, "%s:%s", address ? "IP" : "DNS", address ? address : host);
    /* A client that has named no server may have meant either. */
    text_add(&name, strcmp(host, "localhost") == 0 ? ",IP:127.0.0.1,IP:::1" : "");
    X509 *made = start_certificate(server_key, authority);
    bool is_made = made && add_extension(made, authority, NID_subject_alt_name, name.data) &&
                   add_extension(made, authority, NID_key_usage, "critical,digitalSignature") &&
                   add_extension(made, authority, NID_ext_key_usage, "serverAuth") &&
                   X509_sign(made, authority_key, EVP_sha256()) &&
                   SSL_use_cert_and_key(tls, made, server_key, NULL, 1);
    X509_free(made);
    text_free(&name);
    OPENSSL_free(address);
    return is_made;
}
