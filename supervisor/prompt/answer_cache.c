#include "supervisor/prompt/answer_cache.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "policy/base/path.h"

struct kept_grant {
    const char *project;
    struct grant grant;
};

static const struct reply REMEMBERED = {.kind = REPLY_REMEMBERED};

/* Whether the shell lists this folder to expand the glob. */
static bool glob_lists(const char *glob, const char *folder) {
    struct text start = {0};
    bool lists = false;
    for (const char *slash = glob; !lists && (slash = strchr(slash, '/')); slash++) {
        text_clear(&start);
        text_add_bytes(&start, glob, slash == glob ? 1 : (size_t)(slash - glob));
        lists = strcspn(slash + 1, "*?[") < strcspn(slash + 1, "/") &&
                fnmatch(start.data, folder, FNM_PATHNAME | FNM_PERIOD) == 0;
    }
    text_free(&start);
    struct stat info;
    return lists && stat(folder, &info) == 0 && S_ISDIR(info.st_mode);
}

/* Only what the same rule asks about is covered: a `.env` in an approved directory still asks. */
static bool tree_covers(const struct decision *tree, const struct ask *ask) {
    const struct decision *below = &ask->decision;
    if (ask_is_guard(ask) || tree->access != below->access || !same_rule(tree, below)) {
        return false;
    }
    return path_below(below->value, tree->value) ||
           fnmatch(tree->value, below->value, FNM_PATHNAME | FNM_PERIOD | FNM_LEADING_DIR) == 0 ||
           (below->access == ACCESS_READ && glob_lists(tree->value, below->value));
}

static bool is_covered(const struct answer_cache *cache, const char *project, const struct ask *ask) {
    for (size_t i = 0; i < cache->grant_count; i++) {
        const struct kept_grant *kept = &cache->grants[i];
        if (same_text(kept->project, project) && grant_covers(&kept->grant, &ask->decision)) {
            return true;
        }
    }
    for (size_t i = 0; i < cache->tree_count; i++) {
        if (tree_covers(&cache->trees[i], ask)) {
            return true;
        }
    }
    return false;
}

bool answer_cache_find(const struct answer_cache *cache, struct prompt *prompt, struct reply *reply,
                       size_t *ret_refused) {
    struct arena keys = {0};
    const struct reply *refusal = NULL;
    for (size_t i = 0; i < prompt->count && !refusal; i++) {
        struct ask *ask = &prompt->asks[i];
        const struct table_entry *entry = table_find(&cache->once, ask_key(&keys, ask));
        if (entry && entry->value) {
            refusal = entry->value;
            *ret_refused = i;
        } else if (!ask->covered) {
            ask->covered = entry || is_covered(cache, prompt->project, ask);
        }
    }
    arena_free(&keys);
    if (!refusal && prompt_first_open(prompt)) {
        return false;
    }
    *reply = refusal ? *refusal : REMEMBERED;
    return true;
}

static const char *keep_text(struct answer_cache *cache, const char *text) {
    return text ? arena_strdup(&cache->arena, text) : NULL;
}

static void keep_grant(struct answer_cache *cache, const char *project, const struct grant *grant) {
    struct kept_grant kept = {keep_text(cache, project), *grant};
    kept.grant.surface = keep_text(cache, grant->surface);
    kept.grant.pattern = keep_text(cache, grant->pattern);
    ARENA_PUSH(&cache->arena, cache->grants, cache->grant_count, kept);
}

static void keep_tree(struct answer_cache *cache, const struct decision *decision) {
    struct decision tree = {.access = decision->access,
                            .surface = keep_text(cache, decision->surface),
                            .value = keep_text(cache, decision->value),
                            .pattern = keep_text(cache, decision->pattern),
                            .origin = decision->origin};
    ARENA_PUSH(&cache->arena, cache->trees, cache->tree_count, tree);
}

void answer_cache_add(struct answer_cache *cache, const struct prompt *prompt, const struct reply *reply) {
    if (reply->kind == REPLY_CANCELLED) {
        return;
    }
    struct reply *refusal = NULL;
    if (cache->keeps_once && !reply_allows(reply->kind)) {
        refusal = arena_alloc(&cache->arena, sizeof *refusal);
        *refusal = *reply;
    }
    struct arena keys = {0};
    for (size_t i = 0; i < prompt->count; i++) {
        const struct ask *ask = &prompt->asks[i];
        if (ask->covered) {
            continue;
        }
        if (reply_grants(reply->kind)) {
            keep_grant(cache, prompt->project, &ask->grant);
        }
        if (cache->keeps_once) {
            table_put(&cache->once, &cache->arena, ask_key(&keys, ask))->value = refusal;
        }
        /* An earlier approval may be for the folder alone, so only a human's answer covers what it holds. */
        if (cache->keeps_once && !refusal && ask->tree && reply->kind != REPLY_REMEMBERED) {
            keep_tree(cache, &ask->decision);
        }
    }
    arena_free(&keys);
}

void answer_cache_free(struct answer_cache *cache) {
    arena_free(&cache->arena);
    *cache = (struct answer_cache){.keeps_once = cache->keeps_once};
}
