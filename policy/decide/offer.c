#include "policy/decide/offer.h"

#include <string.h>

#include "policy/base/text.h"
#include "policy/decide/files/rules.h"
#include "policy/knowledge/folders.h"
#include "policy/rules/ruleset.h"
#include "policy/rules/wildcard.h"
#include "policy/shell/script.h"

enum { READ_WRITE = ACCESS_READ | ACCESS_WRITE };

static struct unit value_unit(const struct decision *ask) {
    return (struct unit){UNIT_VALUE, {ask->surface, ask->access, ask->value, .exact = true}};
}

/* A pattern cannot name a folder that has a wildcard in its own name. */
static struct unit folder_unit(const struct judge *judge, const struct decision *ask, enum unit_kind kind,
                               const char *folder, unsigned access) {
    if (strpbrk(folder, "*?") || folder_is_mixed(policy_places(judge->policy), folder)) {
        return value_unit(ask);
    }
    return (struct unit){kind,
                         {ask->surface, access, arena_printf(judge->arena, "%s/*", folder), .exact = false}};
}

static bool has_entry(const struct judge *judge, const char *folder, const char *name) {
    return judge->lookups->exists(arena_printf(judge->arena, "%s/%s", folder, name));
}

static bool is_repository(const struct judge *judge, const char *folder) {
    bool is_bare = strcmp(path_basename(folder), ".git") != 0 && has_entry(judge, folder, "HEAD") &&
                   has_entry(judge, folder, "objects") && has_entry(judge, folder, "refs");
    return is_bare || has_entry(judge, folder, ".git");
}

/* The root of the repository that a path is or lies in, or NULL. */
static const char *repository_of(const struct judge *judge, const char *path) {
    for (; !folder_is_mixed(policy_places(judge->policy), path); path = path_parent(judge->arena, path)) {
        if (is_repository(judge, path)) {
            return path;
        }
    }
    return NULL;
}

/* Of the folders that `mkdir -p` would make for this path, the outermost; or NULL. */
static const char *new_folder_of(const struct judge *judge, const struct decision *ask) {
    const char *outermost = NULL;
    const char *folder = ask->value;
    for (; !judge->lookups->exists(folder) && !folder_is_mixed(policy_places(judge->policy), folder);
         folder = path_parent(judge->arena, folder)) {
        outermost = folder;
    }
    return outermost;
}

/* A tool's folder may be kept as a repository, as dotfiles are. Then it is the user's work and not the
 * tool's. */
static const char *tool_folder_of(const struct judge *judge, const struct decision *ask) {
    const char *folder = folder_of_tool(judge->arena, policy_places(judge->policy), ask->value);
    if (!folder || is_repository(judge, folder)) {
        return NULL;
    }
    bool is_deeper = strcmp(folder, ask->value) != 0;
    return is_deeper || ask->change == CHANGE_NEW_FOLDER || has_entry(judge, folder, ".") ? folder : NULL;
}

static struct unit plain_folder_unit(const struct judge *judge, const struct decision *ask) {
    const char *folder =
        has_entry(judge, ask->value, ".") ? ask->value : path_parent(judge->arena, ask->value);
    return judge->lookups->holds_repository(folder)
               ? value_unit(ask)
               : folder_unit(judge, ask, UNIT_FOLDER, folder, ask->access);
}

static struct unit external_unit(const struct judge *judge, const struct decision *ask) {
    const char *folder = tool_folder_of(judge, ask);
    if (folder) {
        return folder_unit(judge, ask, UNIT_TOOL_FOLDER, folder, READ_WRITE);
    }
    /* An install in one package of the project's own repository makes and removes files all over it. */
    folder = policy_places(judge->policy)->work_tree;
    bool may_be_install = !change_deletes(ask->change) || strstr(ask->value, "/node_modules/");
    if (folder && path_below(ask->value, folder) && ask->access == ACCESS_WRITE && may_be_install) {
        return folder_unit(judge, ask, UNIT_REPOSITORY, folder, READ_WRITE);
    }
    /* Leave to delete one thing is not leave to change its neighbours. */
    if (change_deletes(ask->change)) {
        return has_entry(judge, ask->value, ".") ? plain_folder_unit(judge, ask) : value_unit(ask);
    }
    folder = ask->change == CHANGE_NEW_FOLDER ? new_folder_of(judge, ask) : NULL;
    if (folder) {
        return folder_unit(judge, ask, UNIT_NEW_FOLDER, folder, READ_WRITE);
    }
    folder = repository_of(judge, ask->value);
    return folder ? folder_unit(judge, ask, UNIT_REPOSITORY, folder, ask->access)
                  : plain_folder_unit(judge, ask);
}

static struct unit file_unit(const struct judge *judge, const struct decision *ask) {
    if (ask->value[0] != '/') {
        return value_unit(ask);
    }
    if (surface_kind(ask->surface) == KIND_EXTERNAL) {
        return file_is_guarded(judge, ask->value, ask->access) ? value_unit(ask) : external_unit(judge, ask);
    }
    /* A rule for a kind of name, such as `*.env`, is about this file and not about its neighbours. */
    bool about_name = ask->pattern && strcmp(ask->pattern, "*") != 0 && !ends_with(ask->pattern, "/*");
    return about_name ? value_unit(ask) : plain_folder_unit(judge, ask);
}

/* A pattern wider than the value itself, or NULL. */
static const char *wider_pattern(const struct judge *judge, const struct decision *ask) {
    unsigned surface = surface_bit(ask->surface, ask->access);
    if (surface == SURFACE_BASH) {
        const char *pattern = shell_suggest(judge->arena, ask->value);
        return strcmp(pattern, ask->value) != 0 && !strchr("*?", pattern[0]) && wildcard_is_cheap(pattern)
                   ? pattern
                   : NULL;
    }
    size_t server = strcspn(ask->value, ":*?");
    if (surface == SURFACE_MCP && ask->value[server] == ':') {
        return arena_printf(judge->arena, "%.*s:*", (int)server, ask->value);
    }
    return NULL;
}

struct unit unit_of(const struct judge *judge, const struct decision *ask) {
    if (ask->need) {
        return (struct unit){UNIT_NEED, {NEED_SURFACE, 0, ask->need, .exact = true}};
    }
    if (decision_is_imposed(ask)) {
        return value_unit(ask);
    }
    if (surface_bit(ask->surface, ask->access) & SURFACES_WITH_PATHS) {
        return file_unit(judge, ask);
    }
    const char *pattern = wider_pattern(judge, ask);
    return pattern ? (struct unit){UNIT_PATTERN, {ask->surface, ask->access, pattern, .exact = false}}
                   : value_unit(ask);
}

struct unit unit_around(const struct judge *judge, const struct decision *ask) {
    struct decision plain = *ask;
    plain.change = CHANGE_ANY;
    return unit_of(judge, &plain);
}
