#include "supervisor/caches/caches.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/argv.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/decide/files/file.h"
#include "supervisor/caches/mirror.h"

struct filling {
    const struct policy *policy;
    const struct baseline *baseline;
    struct arena *arena;
};

static bool may_read(const void *context, struct arena *arena, const char *real) {
    const struct filling *filling = context;
    const struct judge judge = {
        .policy = filling->policy, .baseline = filling->baseline, .lookups = &DISK_LOOKUPS, .arena = arena};
    return file_is_plain_baseline_read(&judge, real);
}

static const char *in_own_cache(const struct filling *filling, const char *folder, const char *name) {
    return path_join(filling->arena,
                     path_join(filling->arena, filling->baseline->places->project_cache, folder), name);
}

static void fill(const struct filling *filling, const struct download_cache *cache) {
    struct arena *arena = filling->arena;
    const struct places *places = filling->baseline->places;
    const char *users = download_cache_of_user(arena, cache, places, as_constant(environ));
    const char *names = cache->downloads;
    for (const char *name; (name = next_word(arena, &names));) {
        mirror_update(&(struct mirror){.source = path_resolve(arena, path_join(arena, users, name)),
                                       .copy = in_own_cache(filling, cache->folder, name),
                                       .installed_at = cache->installed_at,
                                       .may_read = may_read,
                                       .context = filling});
    }
    /* A tool that finds the user's settings by itself would add up what it read twice. */
    bool is_found = same_text(path_basename(users), cache->sought_above) &&
                    path_below(places->project, path_resolve(arena, path_parent(arena, users)));
    names = cache->settings ? cache->settings : cache->closed_settings;
    for (const char *name; names && (name = next_word(arena, &names));) {
        const char *file = path_join(arena, users, name);
        mirror_link(arena, !is_found && access(file, F_OK) == 0 ? file : NULL,
                    in_own_cache(filling, cache->folder, name));
    }
}

/* By its own name, or as in `sh gradlew`. */
static bool starts_tool(const struct download_cache *cache, const char *file, const char *const *argv) {
    return word_in(path_basename(file), cache->programs) ||
           (ends_with(file, "sh") && argv[0] && argv[1] && word_in(path_basename(argv[1]), cache->programs));
}

void caches_fill_for(const struct policy *policy, const struct baseline *baseline, const char *file,
                     const char *const *argv) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool filled[DOWNLOAD_CACHE_COUNT];
    for (size_t i = 0; i < DOWNLOAD_CACHE_COUNT; i++) {
        if (!starts_tool(&DOWNLOAD_CACHES[i], file, argv)) {
            continue;
        }
        pthread_mutex_lock(&lock);
        if (!filled[i]) {
            struct arena arena = {0};
            fill(&(struct filling){policy, baseline, &arena}, &DOWNLOAD_CACHES[i]);
            filled[i] = true;
            arena_free(&arena);
        }
        pthread_mutex_unlock(&lock);
    }
}
