#include "supervisor/prompt/answer_cache.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "policy/base/path.h"

struct kept_grant {
    const char *project; /* NULL for every project */
    struct grant grant;
    const struct reply *refusal; /* if the unit was refused instead */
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
    if ((ask_is_guard(ask) && tree->change != CHANGE_NEW_FOLDER) || tree->access != below->access ||
        !same_rule(tree, below)) {
        return false;
    }
    return path_below(below->value, tree->value) ||
           fnmatch(tree->value, below->value, FNM_PATHNAME | FNM_PERIOD | FNM_LEADING_DIR) == 0 ||
           (below->access == ACCESS_READ && glob_lists(tree->value, below->value));
}

/* The approved or refused unit that covers an ask, or NULL. An approval counts before a refusal. */
static const struct kept_grant *find_grant(const struct answer_cache *cache, const char *project,
                                           const struct ask *ask) {
    const struct kept_grant *found = NULL;
    for (size_t i = 0; i < cache->grant_count && !(found && !found->refusal); i++) {
        const struct kept_grant *kept = &cache->grants[i];
        if ((!kept->project || same_text(kept->project, project)) &&
            grant_covers(&kept->grant, &ask->decision)) {
            found = kept;
        }
    }
    return found;
}

static bool is_in_tree(const struct answer_cache *cache, const struct ask *ask) {
    for (size_t i = 0; i < cache->tree_count; i++) {
        if (tree_covers(&cache->trees[i], ask)) {
            return true;
        }
    }
    return false;
}

/* What the cache says about one ask: a refusal, REMEMBERED, or NULL for nothing. */
static const struct reply *find_reply(const struct answer_cache *cache, const char *project,
                                      const struct ask *ask) {
    if (ask->covered) {
        return &REMEMBERED;
    }
    struct arena keys = {0};
    const struct table_entry *entry = table_find(&cache->once, ask_key(&keys, ask));
    arena_free(&keys);
    if (entry) {
        return entry->value ? entry->value : &REMEMBERED;
    }
    const struct kept_grant *kept = find_grant(cache, project, ask);
    if ((kept && !kept->refusal) || is_in_tree(cache, ask)) {
        return &REMEMBERED;
    }
    return kept ? kept->refusal : NULL;
}

bool answer_cache_find(const struct answer_cache *cache, struct prompt *prompt, struct reply *reply,
                       size_t *ret_refused) {
    const struct reply *approval = &REMEMBERED;
    bool is_open = false;
    for (size_t i = 0; i < prompt->count; i++) {
        struct ask *ask = &prompt->asks[i];
        const struct reply *known = find_reply(cache, prompt->project, ask);
        if (!known && cache->rest && !(reply_allows(cache->rest->kind) && ask_is_guard(ask))) {
            known = approval = cache->rest;
        }
        if (known && !reply_allows(known->kind)) {
            *reply = *known;
            *ret_refused = i;
            return true;
        }
        ask->covered = known != NULL;
        is_open |= !known;
    }
    if (!is_open) {
        *reply = *approval;
    }
    return !is_open;
}

bool answer_cache_knows_unit(const struct answer_cache *cache, const struct unit *unit) {
    struct decision earlier = {.access = unit->grant.access, .surface = unit->grant.surface};
    for (size_t i = 0; i < cache->answered_count; i++) {
        earlier.value = cache->answered[i];
        if (grant_covers(&unit->grant, &earlier)) {
            return true;
        }
    }
    return false;
}

static const char *keep_text(struct answer_cache *cache, const char *text) {
    return text ? arena_strdup(&cache->arena, text) : NULL;
}

static void keep_grant(struct answer_cache *cache, const char *project, const struct grant *grant,
                       const struct reply *refusal) {
    struct kept_grant kept = {keep_text(cache, project), *grant, refusal};
    kept.grant.surface = keep_text(cache, grant->surface);
    kept.grant.pattern = keep_text(cache, grant->pattern);
    ARENA_PUSH(&cache->arena, cache->grants, cache->grant_count, kept);
}

/* Whoever may make a folder for hooks may fill it in the same run, as husky does with 17 files. */
static bool is_new_guarded_folder(const struct decision *decision) {
    return decision->origin == ORIGIN_GUARD && decision->change == CHANGE_NEW_FOLDER &&
           same_text(decision->value, decision->pattern);
}

static void keep_tree(struct answer_cache *cache, const struct decision *decision) {
    struct decision tree = {.access = decision->access,
                            .surface = keep_text(cache, decision->surface),
                            .value = keep_text(cache, decision->value),
                            .pattern = keep_text(cache, decision->pattern),
                            .origin = decision->origin,
                            .change = is_new_guarded_folder(decision) ? CHANGE_NEW_FOLDER : CHANGE_ANY};
    ARENA_PUSH(&cache->arena, cache->trees, cache->tree_count, tree);
}

/* For a run: what any answer about one ask means for later ones. */
static void keep_for_run(struct answer_cache *cache, const struct ask *ask, enum reply_kind kind,
                         struct reply *refusal) {
    table_put(&cache->once, &cache->arena, ask_key(&cache->arena, ask))->value = refusal;
    /* An earlier approval may be for the folder alone, so only a human's answer covers what it holds. */
    if (kind == REPLY_REMEMBERED) {
        return;
    }
    if ((ask->tree || is_new_guarded_folder(&ask->decision)) && !refusal) {
        keep_tree(cache, &ask->decision);
    }
    if (ask->whole && !reply_grants(kind)) {
        keep_grant(cache, NULL, &ask->unit.grant, refusal);
    }
    if (ask->decision.access & (ACCESS_READ | ACCESS_WRITE) && !ask_is_guard(ask) &&
        (!ask->whole || ask->unit.kind == UNIT_NEW_FOLDER)) {
        ARENA_PUSH(&cache->arena, cache->answered, cache->answered_count,
                   keep_text(cache, ask->decision.value));
    }
}

void answer_cache_add(struct answer_cache *cache, const struct prompt *prompt, const struct reply *reply) {
    if (reply->kind == REPLY_CANCELLED) {
        return;
    }
    bool is_for_rest = reply->kind == REPLY_ALLOW_REST || reply->kind == REPLY_DENY_REST;
    struct reply *kept = NULL;
    if (cache->keeps_once && (is_for_rest || !reply_allows(reply->kind))) {
        kept = memcpy(arena_alloc(&cache->arena, sizeof *kept), reply, sizeof *kept);
        cache->rest = is_for_rest ? kept : cache->rest;
    }
    size_t index = 0;
    for (const struct ask *ask; (ask = prompt_next_open(prompt, &index));) {
        if (reply_grants(reply->kind)) {
            keep_grant(cache, reply->kind == REPLY_EVERYWHERE ? NULL : prompt->project, &ask->unit.grant,
                       NULL);
        }
        if (cache->keeps_once) {
            keep_for_run(cache, ask, reply->kind, reply_allows(reply->kind) ? NULL : kept);
        }
    }
}

void answer_cache_free(struct answer_cache *cache) {
    arena_free(&cache->arena);
    *cache = (struct answer_cache){.keeps_once = cache->keeps_once};
}
