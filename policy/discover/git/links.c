#include "policy/discover/git/links.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "policy/base/file.h"
#include "policy/base/json.h"
#include "policy/base/table.h"
#include "policy/base/text.h"

enum { VERSION = 1, MAX_BYTES = 64 << 20 };

static const char *const KIND_NAMES[] = {
    [GIT_LINK_FOLDER] = "folder", [GIT_LINK_REMOTE] = "remote", [GIT_LINK_CONFIG] = "config"};

const char *git_links_file(struct arena *arena, const struct places *places) {
    return arena_printf(arena, "%s/git/links/%s.json", places->state_dir, places->project_key);
}

struct git_links git_links_load(struct arena *arena, const char *file) {
    struct git_links links = {0};
    char *text = NULL;
    cJSON *root = file_read(arena, file, MAX_BYTES, &text, NULL) < 0 ? NULL : cJSON_Parse(text);
    const cJSON *item = NULL;
    cJSON_ArrayForEach(item, cJSON_GetObjectItemCaseSensitive(root, "links")) {
        const char *from = json_text(item, "from");
        const char *to = json_text(item, "to");
        for (size_t kind = 0; from && to && kind < COUNT(KIND_NAMES); kind++) {
            if (same_text(json_text(item, "kind"), KIND_NAMES[kind])) {
                ARENA_PUSH(arena, links.items, links.count,
                           (struct git_link){(enum git_link_kind)kind, arena_strdup(arena, from),
                                             arena_strdup(arena, to)});
            }
        }
    }
    cJSON_Delete(root);
    return links;
}

static void add_once(cJSON *list, struct table *seen, struct arena *arena, const struct git_link *link) {
    if (table_add(seen, arena,
                  arena_printf(arena, "%d %zu %s%s", link->kind, strlen(link->from), link->from, link->to))) {
        cJSON *item = cJSON_CreateObject();
        cJSON_AddStringToObject(item, "kind", KIND_NAMES[link->kind]);
        cJSON_AddStringToObject(item, "from", link->from);
        cJSON_AddStringToObject(item, "to", link->to);
        cJSON_AddItemToArray(list, item);
    }
}

static int update(struct arena *arena, const char *file, const char *replaced,
                  const struct git_links *added) {
    const char *folder = path_parent(arena, file);
    AUTO_FD int lock = file_make_dirs(folder) < 0 ? -1 : open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0 || flock(lock, LOCK_EX) < 0) {
        return -errno;
    }
    cJSON *root = cJSON_CreateObject();
    cJSON_AddNumberToObject(root, "version", VERSION);
    cJSON *list = cJSON_AddArrayToObject(root, "links");
    struct table seen = {0};
    const struct git_links old = git_links_load(arena, file);
    for (size_t i = 0; i < old.count; i++) {
        struct stat info;
        /* Until a change is in place, its file may be missing. */
        if (!replaced || (strcmp(old.items[i].from, replaced) != 0 &&
                          (lstat(old.items[i].from, &info) == 0 || errno == EACCES))) {
            add_once(list, &seen, arena, &old.items[i]);
        }
    }
    for (size_t i = 0; i < added->count; i++) {
        add_once(list, &seen, arena, &added->items[i]);
    }
    char *text = cJSON_Print(root);
    cJSON_Delete(root);
    int result = text ? file_replace(file, text, strlen(text), S_IRUSR | S_IWUSR) : -ENOMEM;
    cJSON_free(text);
    return result;
}

int git_links_save(const char *file, const char *replaced, const struct git_links *added) {
    struct arena arena = {0};
    int result = update(&arena, file, replaced, added);
    arena_free(&arena);
    return result;
}
