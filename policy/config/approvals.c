#include "policy/config/approvals.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#include "policy/base/file.h"
#include "policy/base/json.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/config/document.h"
#include "policy/rules/wildcard.h"

enum { VERSION = 1 };

static const char *approvals_file(struct arena *arena, const struct places *places) {
    return arena_printf(arena, "%s/approvals/%s.json", places->state_dir, places->project_key);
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
                                  arena_strdup(arena, pattern), exact});
    }
    return 0;
}

int approvals_load(struct approvals *approvals, struct arena *arena, const struct places *places,
                   struct error *error) {
    *approvals = (struct approvals){.file = approvals_file(arena, places)};
    struct document document;
    int result = document_read(&document, arena, approvals->file, error);
    if (result < 0) {
        return result == -ENOENT ? 0 : result;
    }
    /* Emptying the file, or leaving {} in it, is how people clear it. */
    if (!trimmed(arena, document.text)) {
        return 0;
    }
    result = jsonc_parse(&document, arena, error);
    if (result == 0 && document.root->child) {
        result = read_grants(approvals, arena, &document, places->project, error);
    }
    cJSON_Delete(document.root);
    return result;
}

/* Strings are stored as the bytes that they are, so a name that is not UTF-8 still matches. */
static int store(const struct approvals *approvals, const char *project, struct error *error) {
    cJSON *root = cJSON_CreateObject();
    cJSON_AddNumberToObject(root, "version", VERSION);
    cJSON_AddStringToObject(root, "project", project);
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
        result = file_replace(approvals->file, text, length + 1, 0600);
    }
    cJSON_free(text);
    return result < 0 ? error_set(error, -EIO, "cannot write %s: %s", approvals->file, strerror(-result)) : 0;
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

static int update(struct arena *arena, const struct places *places, const struct grant *grants, size_t count,
                  bool removing, struct error *error) {
    const char *folder = path_parent(arena, approvals_file(arena, places));
    AUTO_FD int lock = file_make_dirs(folder) < 0 ? -1 : open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0 || flock(lock, LOCK_EX) < 0) {
        return error_set(error, -EIO, "cannot save approvals in %s: %m", folder);
    }
    struct approvals old;
    if (approvals_load(&old, arena, places, error) < 0) {
        return -EINVAL;
    }
    struct approvals new = {.file = old.file};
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
    return store(&new, places->project, error) < 0 ? -EIO : removed;
}

int approvals_save(const struct places *places, const struct grant *grants, size_t count,
                   struct error *error) {
    struct arena arena = {0};
    int result = update(&arena, places, grants, count, false, error);
    arena_free(&arena);
    return result;
}

int approvals_remove(const struct places *places, const struct grant *grants, size_t count,
                     struct error *error) {
    struct arena arena = {0};
    int result = update(&arena, places, grants, count, true, error);
    arena_free(&arena);
    return result;
}
