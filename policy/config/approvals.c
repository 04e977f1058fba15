#include "policy/config/approvals.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/json.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/config/document.h"
#include "policy/rules/wildcard.h"

enum { VERSION = 1 };

enum { LONGEST_WAIT_MS = 2000, LOCK_RETRY_MS = 5 };

/* One file of approvals, and the project that it says it is for. */
struct store {
    const char *file;
    const char *project;
};

static struct store store_of(struct arena *arena, const struct places *places, bool everywhere) {
    const char *name = everywhere ? "everywhere" : places->project_key;
    return (struct store){arena_printf(arena, "%s/approvals/%s.json", places->state_dir, name),
                          everywhere ? "*" : places->project};
}

static int read_grants(struct approvals *approvals, struct arena *arena, const struct document *document,
                       const char *project, struct error *error) {
    const cJSON *version = cJSON_GetObjectItemCaseSensitive(document->root, "version");
    const cJSON *list = cJSON_GetObjectItemCaseSensitive(document->root, "approvals");
    const char *owner = json_text(document->root, "project");
    if (cJSON_GetNumberValue(version) != VERSION || !cJSON_IsArray(list)) {
        return document_fail(document, 0, error,
                             "these are not saved approvals of version %d; remove the file to start again",
                             VERSION);
    }
    if (!owner || strcmp(owner, project) != 0) {
        return document_fail(document, 0, error, "these approvals were saved for another project");
    }
    for (const cJSON *item = list->child; item; item = item->next) {
        const char *surface = json_text(item, "surface");
        const char *pattern = json_text(item, "pattern");
        bool exact = json_flag(item, "exact");
        if (!surface || !pattern || !(exact || wildcard_is_cheap(pattern))) {
            return document_fail(document, document_line(item->child ? item->child : item), error,
                                 "an approval needs a \"surface\" and a usable \"pattern\"");
        }
        ARENA_PUSH(arena, approvals->items, approvals->count,
                   (struct grant){arena_strdup(arena, surface), access_from_name(json_text(item, "access")),
                                  arena_strdup(arena, pattern), exact, document->file});
    }
    return 0;
}

static int load(struct approvals *approvals, struct arena *arena, struct store store, struct error *error) {
    struct document document;
    int result = document_read(&document, arena, store.file, error);
    if (result < 0) {
        return result == -ENOENT ? 0 : result;
    }
    /* Emptying the file, or leaving {} in it, is how people clear it. */
    if (!trimmed(arena, document.text)) {
        return 0;
    }
    result = jsonc_parse(&document, arena, error);
    if (result == 0 && document.root->child) {
        result = read_grants(approvals, arena, &document, store.project, error);
    }
    cJSON_Delete(document.root);
    return result;
}

int approvals_load(struct approvals *approvals, struct arena *arena, const struct places *places,
                   struct error *error) {
    *approvals = (struct approvals){0};
    int result = load(approvals, arena, store_of(arena, places, false), error);
    return result < 0 ? result : load(approvals, arena, store_of(arena, places, true), error);
}

/* Strings are stored as the bytes that they are, so a name that is not UTF-8 still matches. */
static int write_out(const struct approvals *approvals, struct store store, struct error *error) {
    cJSON *root = cJSON_CreateObject();
    cJSON_AddNumberToObject(root, "version", VERSION);
    cJSON_AddStringToObject(root, "project", store.project);
    cJSON *list = cJSON_AddArrayToObject(root, "approvals");
    for (size_t i = 0; i < approvals->count; i++) {
        const struct grant *grant = &approvals->items[i];
        cJSON *item = cJSON_CreateObject();
        cJSON_AddStringToObject(item, "surface", grant->surface);
        json_add_text(item, "access", access_name(grant->access));
        cJSON_AddStringToObject(item, "pattern", grant->pattern);
        cJSON_AddBoolToObject(item, "exact", grant->exact);
        cJSON_AddItemToArray(list, item);
    }
    char *text = cJSON_Print(root);
    cJSON_Delete(root);
    size_t length = text ? strlen(text) : 0;
    int result = text ? -EFBIG : -ENOMEM;
    if (text && length < DOCUMENT_MAX_BYTES) {
        text[length] = '\n';
        result = file_replace(store.file, text, length + 1, 0600);
    }
    cJSON_free(text);
    return result < 0 ? error_set(error, -EIO, "cannot write %s: %s", store.file, strerror(-result)) : 0;
}

static bool is_among(const struct grant *grant, const struct grant *grants, size_t count, bool any_kind) {
    for (size_t i = 0; i < count; i++) {
        if (grant->access == grants[i].access && strcmp(grant->surface, grants[i].surface) == 0 &&
            strcmp(grant->pattern, grants[i].pattern) == 0 && (any_kind || grant->exact == grants[i].exact)) {
            return true;
        }
    }
    return false;
}

/* Whoever holds the lock may have been stopped, so the wait for it has an end. */
static int lock_folder(const char *folder, struct error *error) {
    AUTO_FD int fd = file_make_dirs(folder) < 0 ? -1 : open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int waited = 0; fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0; waited += LOCK_RETRY_MS) {
        if (fd < 0 || errno != EWOULDBLOCK || waited >= LONGEST_WAIT_MS) {
            return error_set(error, -EIO, "cannot save approvals in %s: %s", folder,
                             errno == EWOULDBLOCK ? "another process keeps it locked" : strerror(errno));
        }
        usleep(LOCK_RETRY_MS * 1000);
    }
    return take_fd(&fd);
}

/* A saved grant is for one access, so one for reading and writing becomes two. */
static struct approvals split_directions(struct arena *arena, const struct grant *grants, size_t count) {
    struct approvals split = {0};
    for (size_t i = 0; i < count; i++) {
        struct grant grant = grants[i];
        if (grant.access == (ACCESS_READ | ACCESS_WRITE)) {
            grant.access = ACCESS_READ;
            ARENA_PUSH(arena, split.items, split.count, grant);
            grant.access = ACCESS_WRITE;
        }
        ARENA_PUSH(arena, split.items, split.count, grant);
    }
    return split;
}

static int update(struct arena *arena, struct store store, struct approvals change, bool removing,
                  struct error *error) {
    const struct grant *grants = change.items;
    size_t count = change.count;
    AUTO_FD int lock = lock_folder(path_parent(arena, store.file), error);
    struct approvals old = {0};
    if (lock < 0 || load(&old, arena, store, error) < 0) {
        return -EINVAL;
    }
    struct approvals new = {0};
    for (size_t i = 0; i < old.count; i++) {
        if (!removing || !is_among(&old.items[i], grants, count, true)) {
            ARENA_PUSH(arena, new.items, new.count, old.items[i]);
        }
    }
    int removed = (int)(old.count - new.count);
    for (size_t i = 0; !removing && i < count; i++) {
        if (!is_among(&grants[i], new.items, new.count, false)) {
            ARENA_PUSH(arena, new.items, new.count, grants[i]);
        }
    }
    return write_out(&new, store, error) < 0 ? -EIO : removed;
}

int approvals_save(const struct places *places, bool everywhere, const struct grant *grants, size_t count,
                   struct error *error) {
    struct arena arena = {0};
    int result = update(&arena, store_of(&arena, places, everywhere), split_directions(&arena, grants, count),
                        false, error);
    arena_free(&arena);
    return result;
}

int approvals_remove(const struct places *places, bool everywhere, const struct grant *grants, size_t count,
                     struct error *error) {
    struct arena arena = {0};
    int result = update(&arena, store_of(&arena, places, everywhere), split_directions(&arena, grants, count),
                        true, error);
    arena_free(&arena);
    return result;
}
