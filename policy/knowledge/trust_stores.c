#include "policy/knowledge/trust_stores.h"

#include <string.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/rules/wildcard.h"

const char SYSTEM_STORES[] =
    "/etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt /etc/ssl/ca-bundle.pem "
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem /etc/ssl/cert.pem";
const char STORE_VARIABLES[] =
    "SSL_CERT_FILE NIX_SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE GIT_SSL_CAINFO PIP_CERT TWINE_CERT "
    "NODE_EXTRA_CA_CERTS DENO_CERT CARGO_HTTP_CAINFO npm_config_cafile NPM_CONFIG_CAFILE "
    "YARN_HTTPS_CA_FILE_PATH "
    "AWS_CA_BUNDLE HTTPLIB2_CA_CERTS GRPC_DEFAULT_SSL_ROOTS_FILE_PATH BUNDLE_SSL_CA_CERT CONDA_SSL_VERIFY";
const char EXTRA_STORE_VARIABLES[] = "NODE_EXTRA_CA_CERTS DENO_CERT";
const char STORE_KEYS[] = "cafile cert cacert --cacert ca_certificate httpsCaFilePath caFilePath";

/* These copy, compare or show a file, and must see it as it is. */
static const char FILE_TOOLS[] =
    "cat cp mv install dd ln rsync tar cpio zip 7z* gzip bzip2 xz zstd git cmp diff *sum base64 head tail "
    "tac nl cut tr uniq paste tee od xxd wc grep rg sed *awk sort jq less file bash dash zsh make cmake "
    "keytool";

/* Programs that are given a store by an option. With NULL, any certificates that they read are for TLS. */
static const struct {
    const char *programs;
    const char *options;
} STORE_OPTIONS[] = {
    {"curl", "--cacert"}, {"wget", "--ca-certificate"}, {"openssl", "-CAfile"},
    {"node", "--cafile"}, {"git-remote-http*", NULL},
};

bool store_name_fits(const char *path) {
    const char *name = path_basename(path);
    const char *dot = strrchr(name, '.');
    return dot ? word_in(dot, ".pem .crt .cer .key .p12 .pfx") || strcmp(name, "cacerts.txt") == 0
               : strcmp(name, "cacerts") == 0;
}

static bool is_named_by_option(const char *const *argv, const char *option, const char *called) {
    for (; *argv; argv++) {
        const char *rest = starts_with(*argv, option) ? *argv + strlen(option) : NULL;
        const char *named = !rest ? NULL : rest[0] == '=' ? rest + 1 : rest[0] ? NULL : argv[1];
        if (named && strcmp(path_basename(named), path_basename(called)) == 0) {
            return true;
        }
    }
    return false;
}

enum store_use store_use_of(const struct store_reader *reader, const char *called, bool is_known) {
    const char *name = path_basename(reader->program);
    if (wildcard_in(name, FILE_TOOLS)) {
        return STORE_IGNORED;
    }
    /* Python's own `open` sets O_CLOEXEC and OpenSSL's does not, so a script that copies certifi gets it as
     * it is. */
    if (!is_known && wildcard_in(name, "python* pypy* ruby*")) {
        return reader->closes_on_exec ? STORE_IGNORED : STORE_PEM_IF_TRUSTED;
    }
    if (ends_with(called, "/cacerts")) {
        return strcmp(name, "java") == 0 ? STORE_JAVA : STORE_IGNORED;
    }
    for (size_t i = 0; !is_known && i < COUNT(STORE_OPTIONS); i++) {
        const char *option = STORE_OPTIONS[i].options;
        is_known = wildcard_match(STORE_OPTIONS[i].programs, name) &&
                   (!option || is_named_by_option(reader->argv, option, called));
    }
    if (is_known) {
        return STORE_PEM;
    }
    if (wildcard_in(called, "*/ssl/cacert.pem */ssl/cert.pem")) { /* Conda's and Homebrew's */
        return STORE_PEM_IF_TRUSTED;
    }
    /* Node may have read NODE_EXTRA_CA_CERTS only because it started, and a script may as well be packing the
     * file. */
    if (strcmp(name, "node") == 0) {
        return STORE_REPLACING;
    }
    /* Go and rustls read each of the system's authorities by itself as well. */
    return wildcard_in(called, "/etc/ssl/certs/* /etc/pki/tls/certs/* /usr/lib/ssl/certs/*") ? STORE_IGNORED
                                                                                             : STORE_PRIVATE;
}

bool store_is_read_late(const char *program, const char *mapped_files) {
    return word_in(path_basename(program), "curl wget cargo") || strstr(mapped_files, "/libcurl") ||
           strstr(mapped_files, "/libssl.so");
}
