#include "supervisor/secrets/authority.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/base/environment.h"
#include "policy/base/file.h"
#include "policy/base/table.h"

enum { JOB_SECONDS = 10, SAMPLED_CERTIFICATES = 8, SAMPLED_BYTES = 256 };

struct authority *authority_new(struct arena *arena, const struct places *places,
                                const struct secrets *secrets, const char *const *environment) {
    struct authority *authority = arena_alloc(arena, sizeof *authority);
    authority->secrets = *secrets;
    authority->helper.name = "TLS";
    authority->helper.program = path_join(arena, places->lib_dir, TLS_HELPER_PROGRAM);
    authority->store_folders = environment_get(environment, "SSL_CERT_DIR");
    ARENA_PUSH(arena, authority->secrets.stores, authority->secrets.store_count,
               (struct named_store){path_join(arena, places->lib_dir, EMPTY_STORE), false});
    return authority;
}

const char *authority_system_store(struct arena *arena) {
    const char *stores = SYSTEM_STORES;
    const char *store = NULL;
    while ((store = next_word(arena, &stores)) && access(store, R_OK) < 0) {
    }
    return store;
}

bool authority_may_extend(const struct authority *authority, const char *called) {
    bool fits = store_name_fits(called);
    for (size_t i = 0; !fits && i < authority->secrets.store_count; i++) {
        fits = strcmp(path_basename(called), path_basename(authority->secrets.stores[i].path)) == 0;
    }
    return fits;
}

static bool is_same_file(const struct stat *info, const char *path) {
    struct stat other;
    return stat(path, &other) == 0 && other.st_dev == info->st_dev && other.st_ino == info->st_ino;
}

bool authority_knows_store(const struct authority *authority, struct arena *arena, const char *real) {
    struct stat info;
    if (stat(real, &info) < 0) {
        return false;
    }
    bool is_known = false;
    for (size_t i = 0; !is_known && i < authority->secrets.store_count; i++) {
        is_known = is_same_file(&info, authority->secrets.stores[i].path);
    }
    const char *stores = SYSTEM_STORES;
    for (const char *store; !is_known && (store = next_word(arena, &stores));) {
        is_known = is_same_file(&info, store);
    }
    return is_known;
}

static int ask(struct authority *authority, const struct helper_request *request) {
    AUTO_FD int channel = helper_ask(&authority->helper, request);
    return channel < 0 ? channel : 0;
}

/* Call it with the lock. */
static int create(struct authority *authority) {
    if (authority->certificate) {
        return 0;
    }
    struct arena arena = {0};
    struct table seen = {0};
    struct text hosts = {0};
    for (size_t i = 0; i < authority->secrets.count; i++) {
        const struct secret *secret = &authority->secrets.items[i];
        for (const struct endpoint *site = secret->sites; site < secret->sites + secret->site_count; site++) {
            if (table_add(&seen, &arena, site->host)) {
                text_add_bytes(&hosts, site->host, strlen(site->host) + 1);
            }
        }
    }
    struct tls_authority *made = must_realloc(NULL, sizeof *made);
    int result = hosts.length > MAX_HOST_BYTES
                     ? -E2BIG
                     : ask(authority, &(struct helper_request){JOB_AUTHORITY, -1, hosts.data, hosts.length,
                                                               made, sizeof *made, JOB_SECONDS});
    made->pem[sizeof made->pem - 1] = '\0';
    authority->certificate = result == 0 ? made : NULL;
    free(result == 0 ? NULL : made);
    text_free(&hosts);
    arena_free(&arena);
    return result;
}

/* Returns the helper's reply, or -errno. */
static int32_t ask_about_file(struct authority *authority, enum helper_job_kind kind, int fd) {
    int32_t reply = 0;
    lseek(fd, 0, SEEK_SET);
    int result =
        ask(authority, &(struct helper_request){kind, fd, NULL, 0, &reply, sizeof reply, JOB_SECONDS});
    return result < 0 ? result : reply < 0 ? -EPROTO : reply;
}

static int extend_keystore(struct authority *authority, int original, size_t length) {
    int32_t size = ask_about_file(authority, JOB_KEYSTORE, original);
    if (size <= 0 || size > 2 * MAX_STORE_BYTES) {
        return size < 0 ? size : -EBADMSG;
    }
    char *copy = must_realloc(NULL, (size_t)size);
    int result = pread(original, copy, (size_t)size, (off_t)length) == size
                     ? file_in_memory(copy, (size_t)size)
                     : -EPROTO;
    free(copy);
    return result;
}

int authority_extend(struct authority *authority, enum store_use use, const char *store, size_t length) {
    pthread_mutex_lock(&authority->lock);
    int result = create(authority);
    pthread_mutex_unlock(&authority->lock);
    AUTO_FD int fd = result < 0 ? result : file_in_memory(store, length);
    if (fd < 0 || use == STORE_JAVA) {
        return fd < 0 ? fd : extend_keystore(authority, fd, length);
    }
    const char *pem = authority->certificate->pem;
    result = file_write_all(fd, "\n", length > 0 && store[length - 1] != '\n');
    result = result < 0 ? result : file_write_all(fd, pem, strlen(pem));
    return result < 0 ? result : take_fd(&fd);
}

/* A store may lie in the project, where a command can put a FIFO or a link to any other file in its place. */
static void add_roots(struct text *roots, struct table *seen, struct arena *arena, const char *path) {
    AUTO_FD int fd = path ? open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC) : -1;
    struct stat info;
    char *text = NULL;
    if (fd < 0 || fstat(fd, &info) < 0 || !S_ISREG(info.st_mode) ||
        !table_add(seen, arena,
                   arena_printf(arena, "%ju %ju", (uintmax_t)info.st_dev, (uintmax_t)info.st_ino)) ||
        file_read_fd(arena, fd, MAX_STORE_BYTES, &text, NULL) < 0) {
        return;
    }
    if (strstr(text, "CERTIFICATE-----") && roots->length + strlen(text) < MAX_ROOTS_BYTES) {
        text_addf(roots, "%s\n", text);
    }
}

/* Call it with the lock. */
static const struct text *load_roots(struct authority *authority) {
    if (authority->roots.data) {
        return &authority->roots;
    }
    struct arena arena = {0};
    struct table seen = {0};
    struct text roots = {0};
    text_add(&roots, "\n");
    add_roots(&roots, &seen, &arena, authority_system_store(&arena));
    for (size_t i = 0; i < authority->secrets.store_count; i++) {
        const struct named_store *store = &authority->secrets.stores[i];
        add_roots(&roots, &seen, &arena, store->is_users ? store->path : NULL);
    }
    const char *folders = authority->store_folders;
    for (const char *folder; (folder = next_field(&arena, &folders, ':'));) {
        glob_t found = {0};
        glob(arena_printf(&arena, "%s/????????.[0-9]", folder), GLOB_NOSORT, NULL, &found);
        for (size_t i = 0; folder[0] && i < found.gl_pathc; i++) {
            add_roots(&roots, &seen, &arena, found.gl_pathv[i]);
        }
        globfree(&found);
    }
    arena_free(&arena);
    authority->roots = roots;
    return &authority->roots;
}

bool authority_has_root_of(struct authority *authority, const char *pem) {
    pthread_mutex_lock(&authority->lock);
    const struct text *roots = load_roots(authority);
    pthread_mutex_unlock(&authority->lock);
    bool has = false;
    for (int i = 0; !has && i < SAMPLED_CERTIFICATES && *pem && (pem = strstr(pem + 1, "BEGIN CERTIFICATE"));
         i++) {
        has = memmem(roots->data, roots->length, pem, strnlen(pem, SAMPLED_BYTES));
    }
    return has;
}

int authority_prepare(struct authority *authority) {
    pthread_mutex_lock(&authority->lock);
    int result = create(authority);
    if (result == 0 && !authority->has_sent_roots) {
        const struct text *roots = load_roots(authority);
        AUTO_FD int fd = file_in_memory(roots->data, roots->length);
        result = fd < 0 ? fd : ask_about_file(authority, JOB_ROOTS, fd);
        authority->has_sent_roots = result >= 0;
    }
    pthread_mutex_unlock(&authority->lock);
    return result < 0 ? result : 0;
}
