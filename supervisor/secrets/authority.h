/*
 * The supervisor's side of the TLS helper, which is started when a run with tokens first needs it. A client
 * comes to trust the helper's authority by reading a trust store: it gets a copy with one more certificate.
 */
#pragma once

#include "policy/base/text.h"
#include "policy/knowledge/trust_stores.h"
#include "supervisor/helpers/helper.h"
#include "supervisor/kernel/hash_set.h"
#include "supervisor/secrets/secrets.h"

/* In lib/permwrap: an empty trust store, for the variables that add to a client's own authorities. */
#define EMPTY_STORE "authority.pem"

/* Threads share it. */
struct authority {
    struct secrets secrets;
    struct helper helper;
    const char *store_folders; /* SSL_CERT_DIR, or NULL */
    struct hash_set clients;   /* what is known of each process */
    pthread_mutex_t lock;      /* for the members below */
    struct tls_authority *certificate;
    struct text roots; /* the PEM of all that the user trusts, once it has been needed */
    bool has_sent_roots;
};

struct authority *authority_new(struct arena *arena, const struct places *places,
                                const struct secrets *secrets, const char *const *environment);
/* The file that holds the system's authorities, or NULL. */
const char *authority_system_store(struct arena *arena);
/* Whether a file could be a trust store, by the name under which it is opened. It makes no syscall. */
bool authority_may_extend(const struct authority *authority, const char *called);
/* Whether it is the system's store, or one that the user has named. */
bool authority_knows_store(const struct authority *authority, struct arena *arena, const char *real);
/* Whether one of the first certificates in a PEM text is among those that the user trusts. */
bool authority_has_root_of(struct authority *authority, const char *pem);
/* Returns a file in memory with a store's bytes and the authority's certificate, or -errno. */
int authority_extend(struct authority *authority, enum store_use use, const char *store, size_t length);
/* Has the helper ready to verify servers. Returns 0 or -errno. */
int authority_prepare(struct authority *authority);
