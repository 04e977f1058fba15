#include "policy/config/scopes.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/base/json.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/config/trust.h"
#include "policy/knowledge/env_files.h"

#define ASK(pattern) " \"" pattern "\": \"ask\","
#define TEMPLATES(word)                                                                                      \
    "\"*.env." word "\": \"allow\", \"*/.env*" word "\": \"allow\", \"*/" word ".env\": \"allow\", "         \
    "\"*/.dev.vars*" word "\": \"allow\""

/* clang-format off */
const char STARTER_POLICY[] =
    "{\n"
    "  // Each surface maps patterns to allow, ask or deny. The last match decides.\n"
    "  \"permission\": {\n"
    "    \"*\": \"allow\",\n"
    "    // Files, wherever they are and whichever program opens them.\n"
    "    \"path\": {\n"
    "     " ENV_FILE_VARIANTS(ASK) "\n"
    "     " ENV_FILE_STAGES(ASK) "\n"
    "     " ENV_FILE_BACKUPS(ASK) "\n"
    "     " ENV_FILE_LEFTOVERS(ASK) "\n"
    "     " ENV_FILES(ASK) "\n"
    "      // Templates hold the names of secrets, and not their values.\n"
    "      " TEMPLATES("example") ",\n"
    "      " TEMPLATES("sample") ",\n"
    "      " TEMPLATES("template") ",\n"
    "      " TEMPLATES("dist") "\n"
    "    },\n"
    "    // Files outside the project, beyond what programs need just to run.\n"
    "    \"external_directory\": { \"*\": \"ask\" },\n"
    "    // Connections, as host:port.\n"
    "    \"network\": { \"*\": \"ask\" }\n"
    "  }\n"
    "}\n";
/* clang-format on */

struct loader {
    struct scopes *scopes;
    struct arena *arena;
    const struct places *places;
    const struct policy_sources *sources;
    struct error *error;
    size_t *files_read;
};

const char *scopes_base(const struct places *places) {
    return places->has_project ? places->project : places->cwd;
}

const cJSON *scope_member(const struct scope *scope, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(scope->document.root, key);
}

static struct entry entry_of(const struct scope *scope, const char *pattern, const cJSON *value) {
    struct entry entry = {.pattern = pattern, .source = &scope->source, .line = document_line(value)};
    if (cJSON_IsObject(value)) {
        entry.reason = json_text(value, "reason");
    } else if (strcmp(value->valuestring, "deny") != 0) {
        entry.action = strcmp(value->valuestring, "ask") == 0 ? ACTION_ASK : ACTION_ALLOW;
    }
    return entry;
}

struct permission scope_rules(const struct scope *scope, struct arena *arena, const cJSON *map) {
    struct permission permission = {0};
    for (const cJSON *item = map ? map->child : NULL; item; item = item->next) {
        struct surface surface = {.name = item->string,
                                  .is_map = cJSON_IsObject(item),
                                  .source = &scope->source,
                                  .line = document_line(item)};
        surface.entries =
            arena_alloc(arena, ((size_t)cJSON_GetArraySize(item) + 1) * sizeof *surface.entries);
        if (!surface.is_map) {
            surface.entries[surface.count++] = entry_of(scope, "*", item);
        }
        for (const cJSON *rule = item->child; rule; rule = rule->next) {
            surface.entries[surface.count++] = entry_of(scope, rule->string, rule);
        }
        ARENA_PUSH(arena, permission.surfaces, permission.count, surface);
    }
    return permission;
}

static int add_scope(const struct loader *loader, const struct scope *read) {
    struct scopes *scopes = loader->scopes;
    struct arena *arena = loader->arena;
    struct scope *scope = arena_alloc(arena, sizeof *scope);
    *scope = *read;
    ARENA_PUSH(arena, scopes->items, scopes->count, scope);

    struct document *document = &scope->document;
    bool markdown = scope->kind == SCOPE_UPSTREAM && ends_with(document->file, ".md");
    if ((markdown ? frontmatter_parse : jsonc_parse)(document, arena, loader->error) < 0) {
        return -EINVAL;
    }
    if (document->warning) {
        warnings_add(&scopes->warnings, arena, document->warning);
    }
    if (markdown && !document->root->child) {
        cJSON_Delete(document->root);
        scopes->count--;
        return 0;
    }
    if (scope->kind == SCOPE_LEGACY) {
        cJSON_DeleteItemFromObjectCaseSensitive(document->root, "permission");
        warnings_add(&scopes->warnings, arena,
                     arena_printf(arena, "%s is an old location: its settings count, its rules do not",
                                  document->file));
    }
    /* The tests check the starter, as the file that `policy init` writes. */
    if (scope->source.origin != ORIGIN_STARTER &&
        validate_config(document, scope->kind == SCOPE_OWN, arena, &scopes->warnings, loader->error) < 0) {
        return -EINVAL;
    }
    scope->permission = scope_rules(scope, arena, scope_member(scope, "permission"));
    scope->trusted =
        !scope->in_project || loader->sources->trust_project || trust_holds(arena, loader->places, document);
    return 0;
}

static bool is_own(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && info.st_uid == geteuid();
}

/* Returns 1 if the file was read and 0 if there is none. */
static int load_file(const struct loader *loader, struct scope scope) {
    const struct source *source = &scope.source;
    ARENA_PUSH(loader->arena, loader->scopes->files, loader->scopes->file_count, source->file);
    bool in_ancestor = strcmp(source->base, scopes_base(loader->places)) != 0;
    if (in_ancestor && !(is_own(source->file) && is_own(source->base))) {
        return 0;
    }
    int result = document_read(&scope.document, loader->arena, source->file, loader->error);
    if (result < 0) {
        return result == -ENOENT ? 0 : result;
    }
    ++*loader->files_read;
    return add_scope(loader, &scope) < 0 ? -EINVAL : 1;
}

static int load_user_file(const struct loader *loader, enum origin origin, enum scope_kind kind,
                          const char *directory, const char *name) {
    const struct source source = {origin, path_join(loader->arena, directory, name),
                                  scopes_base(loader->places)};
    return load_file(loader, (struct scope){.source = source, .kind = kind});
}

static int load_project_file(const struct loader *loader, enum origin origin, enum scope_kind kind,
                             const char *directory, const char *name) {
    const struct source source = {origin, path_join(loader->arena, directory, name), directory};
    return load_file(loader, (struct scope){.source = source, .kind = kind, .in_project = true});
}

/* Loads `name` from the folder and from its ancestors, outermost first. */
static int load_upwards(const struct loader *loader, enum origin origin, const char *directory,
                        const char *name) {
    if (directory[1] && load_upwards(loader, origin, path_parent(loader->arena, directory), name) < 0) {
        return -EINVAL;
    }
    return load_project_file(loader, origin, SCOPE_UPSTREAM, directory, name);
}

static int load_agent(const struct loader *loader, const char *agent) {
    if (!agent[0] || strchr(agent, '/')) {
        return error_set(loader->error, -EINVAL, "--agent takes an agent's name, not \"%s\"", agent);
    }
    const char *name = arena_printf(loader->arena, ".pi/agents/%s.md", agent);
    const size_t read_before = *loader->files_read;
    const char *base = scopes_base(loader->places);
    if (load_user_file(loader, ORIGIN_AGENT, SCOPE_UPSTREAM, loader->places->agent_dir,
                       name + strlen(".pi/")) < 0 ||
        load_upwards(loader, ORIGIN_PROJECT_AGENT, base, name) < 0) {
        return -EINVAL;
    }
    if (*loader->files_read == read_before) {
        warnings_add(&loader->scopes->warnings, loader->arena,
                     arena_printf(loader->arena,
                                  "--agent %s adds no rules: there is no %s/agents/%s.md and no %s", agent,
                                  loader->places->agent_dir, agent, path_join(loader->arena, base, name)));
    }
    return 0;
}

static int load_option(const struct loader *loader, const char *file) {
    int result = load_user_file(loader, ORIGIN_OPTION, SCOPE_OWN, loader->places->cwd, file);
    return result == 0 ? error_set(loader->error, -ENOENT, "%s: there is no such config file", file) : result;
}

static bool needs_starter(const struct scopes *scopes) {
    for (size_t i = 0; i < scopes->count; i++) {
        const struct scope *scope = scopes->items[i];
        if (scope->kind == SCOPE_UPSTREAM ? scope->trusted
                                          : permission_find(&scope->permission, "*") != NULL) {
            return false;
        }
    }
    return true;
}

static int load_starter(const struct loader *loader) {
    const struct scope starter = {
        .source = {.origin = ORIGIN_STARTER, .base = scopes_base(loader->places)},
        .document = {.file = "the starter policy", .text = STARTER_POLICY},
    };
    int result = add_scope(loader, &starter);
    struct scope **items = loader->scopes->items;
    struct scope *weakest = items[loader->scopes->count - 1];
    memmove(items + 1, items, (loader->scopes->count - 1) * sizeof(struct scope *));
    items[0] = weakest;
    return result;
}

int scopes_load(struct scopes *scopes, struct arena *arena, const struct places *places,
                const struct policy_sources *sources, struct error *error) {
    const struct loader loader = {scopes, arena, places, sources, error, &(size_t){0}};
    const char *base = scopes_base(places);
    if (load_user_file(&loader, ORIGIN_GLOBAL, SCOPE_LEGACY, places->agent_dir, "pi-permissions.jsonc") < 0 ||
        load_user_file(&loader, ORIGIN_GLOBAL, SCOPE_UPSTREAM, places->agent_dir, UPSTREAM_CONFIG) < 0 ||
        load_user_file(&loader, ORIGIN_USER, SCOPE_OWN, places->config_dir, "config.json") < 0) {
        return -EINVAL;
    }
    /* In HOME, the project's old location is the global one. */
    if (strcmp(path_join(arena, base, ".pi/agent"), places->agent_dir) != 0 &&
        load_project_file(&loader, ORIGIN_PROJECT, SCOPE_LEGACY, base, ".pi/agent/pi-permissions.jsonc") <
            0) {
        return -EINVAL;
    }
    if (load_upwards(&loader, ORIGIN_PROJECT, base, ".pi/" UPSTREAM_CONFIG) < 0 ||
        (sources->agent && load_agent(&loader, sources->agent) < 0) ||
        (sources->config_file && load_option(&loader, sources->config_file) < 0)) {
        return -EINVAL;
    }
    ARENA_PUSH(arena, scopes->files, scopes->file_count, NULL);
    return needs_starter(scopes) ? load_starter(&loader) : 0;
}

void scopes_free(struct scopes *scopes) {
    for (size_t i = 0; i < scopes->count; i++) {
        cJSON_Delete(scopes->items[i]->document.root);
    }
}
