/* The TLS helper: it puts tokens in the place of their stand-ins. See protocol/messages.h. */
#include <openssl/rand.h>

#include "policy/base/file.h"
#include "supervisor/helpers/tls/authority.h"
#include "supervisor/helpers/tls/connection.h"
#include "supervisor/helpers/tls/keystore.h"
#include "supervisor/helpers/tls/roots.h"

/* Returns the job's reply, which is 0 for a failure. */
static int32_t use_file(const struct job *job) {
    struct arena arena = {0};
    struct text copy = {0};
    char *bytes = NULL;
    size_t length = 0;
    int32_t reply = 0;
    if (file_read_fd(&arena, job->client, MAX_ROOTS_BYTES, &bytes, &length) < 0) {
        reply = 0;
    } else if (job->kind == JOB_ROOTS) {
        reply = connection_prepare() ? roots_add(bytes, length) : -1;
    } else if (keystore_extend((const unsigned char *)bytes, length, authority_certificate(), &copy) &&
               file_write_all(job->client, copy.data, copy.length) == 0) {
        reply = (int32_t)copy.length;
    }
    text_free(&copy);
    arena_free(&arena);
    return reply;
}

static void do_job(struct job *job) {
    static struct tls_authority authority;
    if (job->kind == JOB_SWAP) {
        connection_start(job);
    } else if (job->kind != JOB_AUTHORITY) {
        const int32_t reply = use_file(job);
        file_write_all(job->channel, &reply, sizeof reply);
    } else if (authority_create((const char *)job->packet, job->length, &authority)) {
        file_write_all(job->channel, &authority, sizeof authority);
    }
}

int main(int argc, char **argv) {
    OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_LOAD_SSL_STRINGS |
                         OPENSSL_INIT_NO_LOAD_CRYPTO_STRINGS,
                     NULL);
    /* The default generator would load every cipher, which the authority has no use for. */
    RAND_set_DRBG_type(NULL, "HASH-DRBG", NULL, NULL, "SHA256");
    jobs_serve(argc, argv, do_job);
}
