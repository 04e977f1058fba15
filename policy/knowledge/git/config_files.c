#include "policy/knowledge/git/config_files.h"

#include <errno.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "policy/base/file.h"
#include "policy/base/table.h"
#include "policy/base/text.h"
#include "policy/knowledge/git/contents.h"
#include "policy/knowledge/git/keys.h"

/* Paths that share a cache file take turns in it. */
enum { CACHE_FILES = 65521 };
enum { NS_PER_MS = 1000 * 1000, MS_PER_SECOND = 1000, TICK_MS = 20, COARSE_TICK_MS = 2000 };

/* The first string of a cache file. Keys and values follow, each with a NUL. */
static const char *version_of(struct arena *arena, const struct stat *info) {
    return arena_printf(arena, PERMWRAP_VERSION " %ju %ju %jd %jd.%ld", (uintmax_t)info->st_dev,
                        (uintmax_t)info->st_ino, (intmax_t)info->st_size, (intmax_t)info->st_ctim.tv_sec,
                        info->st_ctim.tv_nsec);
}

/* A second change within one tick of the disk's clock would leave the file's version as it is. */
static bool has_settled(const struct stat *info) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    long age_ms = (now.tv_sec - info->st_ctim.tv_sec) * MS_PER_SECOND +
                  (now.tv_nsec - info->st_ctim.tv_nsec) / NS_PER_MS;
    return age_ms > (info->st_ctim.tv_nsec ? TICK_MS : COARSE_TICK_MS);
}

static bool recall(struct arena *arena, const char *cache, const char *version,
                   struct git_settings *settings) {
    char *text = NULL;
    size_t length = 0;
    if (file_read(arena, cache, GIT_MAX_FILE_BYTES, &text, &length) < 0 || strcmp(text, version) != 0) {
        return false;
    }
    const char *end = text + length;
    for (const char *key = strchr(text, '\0') + 1, *value; key < end && (value = strchr(key, '\0') + 1) < end;
         key = strchr(value, '\0') + 1) {
        git_settings_add(settings, arena, key, value);
    }
    return true;
}

static void keep(const char *cache, const char *version, const struct git_settings *settings) {
    struct text text = {0};
    text_addf(&text, "%s%c", version, '\0');
    for (size_t i = 0; i < settings->count; i++) {
        text_addf(&text, "%s%c%s%c", settings->items[i].key, '\0', settings->items[i].value, '\0');
    }
    file_replace(cache, text.data, text.length, S_IRUSR | S_IWUSR);
    text_free(&text);
}

/* URLs are left out of the cache, since they can hold passwords. */
static bool names_files(const struct git_setting *setting) {
    enum git_use use = git_key_use(setting->key);
    return setting->value && use != GIT_USE_NONE && use != GIT_USE_URL && use != GIT_USE_REMOTE_NAME;
}

int git_config_read(struct arena *arena, const struct places *places, const char *path,
                    struct git_settings *ret_settings) {
    *ret_settings = (struct git_settings){0};
    struct stat info;
    if (stat(path, &info) < 0) {
        return errno == ENOENT || errno == ENOTDIR || errno == ELOOP ? 0 : -errno;
    }
    if (!S_ISREG(info.st_mode) || info.st_size == 0) {
        return 0;
    }
    const char *cache =
        arena_printf(arena, "%s/git/configs/%04" PRIx64, places->state_dir, table_hash(path) % CACHE_FILES);
    const char *version = version_of(arena, &info);
    bool uses_cache = !places->is_inside_run();
    if (uses_cache && recall(arena, cache, version, ret_settings)) {
        return 0;
    }
    bool may_keep = uses_cache && has_settled(&info);
    char *text = NULL;
    size_t length = 0;
    struct git_settings all = {0};
    int result = file_read(arena, path, GIT_MAX_FILE_BYTES, &text, &length);
    result = result < 0 ? result : git_config_parse(arena, places, (struct git_bytes){text, length}, &all);
    /* Without git nothing runs the hooks, and git stops at a bad line too. */
    if (result < 0 && result != -EINVAL) {
        return result == -ENOENT ? 0 : result;
    }
    for (size_t i = 0; i < all.count; i++) {
        if (names_files(&all.items[i])) {
            git_settings_add(ret_settings, arena, all.items[i].key, all.items[i].value);
        }
    }
    if (may_keep && stat(path, &info) == 0 && strcmp(version, version_of(arena, &info)) == 0) {
        keep(cache, version, ret_settings);
    }
    return 0;
}

const char *const *git_shared_configs(struct arena *arena, const struct places *places) {
    const char **paths = NULL;
    size_t count = 0;
    ARENA_PUSH(arena, paths, count, "/etc/gitconfig");
    ARENA_PUSH(arena, paths, count, path_join(arena, places->config_home, "git/config"));
    ARENA_PUSH(arena, paths, count, path_join(arena, places->home, ".gitconfig"));
    for (const char *names = "GIT_CONFIG_SYSTEM GIT_CONFIG_GLOBAL", *name;
         (name = next_word(arena, &names));) {
        const char *value = getenv(name);
        if (value && value[0] && strcmp(value, "/dev/null") != 0) {
            ARENA_PUSH(arena, paths, count, path_join(arena, places->cwd, value));
        }
    }
    ARENA_PUSH(arena, paths, count, NULL);
    return paths;
}

struct git_settings git_environment_settings(struct arena *arena) {
    struct git_settings settings = {0};
    const char *count = getenv("GIT_CONFIG_COUNT");
    for (unsigned long i = 0; count && i < strtoul(count, NULL, 10); i++) {
        const char *given = getenv(arena_printf(arena, "GIT_CONFIG_KEY_%lu", i));
        const char *value = getenv(arena_printf(arena, "GIT_CONFIG_VALUE_%lu", i));
        if (!given || !value) {
            break;
        }
        char *key = arena_strdup(arena, given);
        for (char *letter = key; *letter; letter++) {
            *letter = (char)(*letter >= 'A' && *letter <= 'Z' ? *letter - 'A' + 'a' : *letter);
        }
        git_settings_add(&settings, arena, key, value);
    }
    if (getenv("GIT_TEMPLATE_DIR")) {
        git_settings_add(&settings, arena, "init.templatedir", getenv("GIT_TEMPLATE_DIR"));
    }
    return settings;
}

const char *git_setting_path(struct arena *arena, const struct places *places, const char *base,
                             const char *value) {
    value += starts_with(value, ":(optional)") ? strlen(":(optional)") : 0;
    if (!value[0] || strcmp(value, "/dev/null") == 0 || starts_with(value, "%(prefix)/")) {
        return NULL;
    }
    if (value[0] != '~') {
        return value[0] == '/' ? value : base ? arena_printf(arena, "%s/%s", base, value) : NULL;
    }
    const char *rest = strchrnul(value, '/');
    if (rest == value + 1) {
        return arena_printf(arena, "%s%s", places->home, rest);
    }
    struct passwd entry;
    struct passwd *user = NULL;
    char room[4096];
    getpwnam_r(arena_strndup(arena, value + 1, (size_t)(rest - value - 1)), &entry, room, sizeof room, &user);
    return user ? arena_printf(arena, "%s%s", user->pw_dir, rest) : NULL;
}

const char *git_template_folder(struct arena *arena, const struct places *places) {
    const char *value = NULL;
    for (const char *const *file = git_shared_configs(arena, places);; file++) {
        struct git_settings settings = *file ? (struct git_settings){0} : git_environment_settings(arena);
        if (*file) {
            git_config_read(arena, places, *file, &settings);
        }
        const char *found = git_settings_value(&settings, "init.templatedir");
        value = found ? found : value;
        if (!*file) {
            return value ? git_setting_path(arena, places, NULL, value) : NULL;
        }
    }
}
