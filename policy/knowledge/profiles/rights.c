#include "policy/knowledge/profiles/rights.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/text.h"
#include "policy/knowledge/path_lists.h"
#include "policy/rules/host.h"
#include "policy/rules/ruling.h"
#include "policy/rules/wildcard.h"

const char *rights_temp_folder(struct arena *arena, const struct places *places) {
    return arena_printf(arena, "%s-agent", places->temp_dir);
}

const char *rights_locate(struct arena *arena, const struct places *places,
                          const struct profile_folder *row) {
    const char *moved = row->variable ? getenv(row->variable) : NULL;
    if (moved && moved[0]) {
        const char *folder = starts_with(moved, "~/") ? path_join(arena, places->home, moved + 2)
                                                      : path_join(arena, places->cwd, moved);
        return path_resolve(arena, path_join(arena, folder, row->below));
    }
    if (same_text(row->usual, "%p")) {
        return places->project;
    }
    return same_text(row->usual, "%t") ? rights_temp_folder(arena, places)
                                       : path_resolve(arena, path_join(arena, places->home, row->usual));
}

const char *rights_spell(struct arena *arena, const char *names) {
    const char *mark = names ? strstr(names, "%u") : NULL;
    return mark ? arena_printf(arena, "%.*s%u%s", (int)(mark - names), names, getuid(),
                               rights_spell(arena, mark + 2))
                : names;
}

static void add(struct agent_rights *rights, struct arena *arena, struct rights_folder folder) {
    ARENA_PUSH(arena, rights->folders, rights->folder_count, folder);
}

/* People keep settings, instructions and skills in a folder of dotfiles, and link to them. */
static void add_linked(struct agent_rights *rights, struct arena *arena, const char *folder,
                       const char *names) {
    const struct places *places = rights->places;
    for (const char *name; (name = next_word(arena, &names));) {
        const char *real = path_resolve_from(arena, folder, name, places->project);
        if (real && !path_below(real, folder) && !path_below(places->home, real)) {
            add(rights, arena, (struct rights_folder){real, .reads = "*"});
        }
    }
}

void rights_add_folder(struct agent_rights *rights, struct arena *arena, const struct profile_folder *row) {
    const char *real = rights_locate(arena, rights->places, row);
    add(rights, arena,
        (struct rights_folder){real, row->reads, row->writes, row->makes, row->probes, row->tidies,
                               row->settings, false});
    add_linked(rights, arena, real, row->settings);
    add_linked(rights, arena, real, same_text(row->reads, "*") ? LINKED_BY_USERS : row->reads);
}

void rights_add_file(struct agent_rights *rights, struct arena *arena, const char *real) {
    add(rights, arena, (struct rights_folder){real, .is_one_file = true});
}

static void add_host_of(struct agent_rights *rights, struct arena *arena, const char *url) {
    const char *start = url ? strstr(url, "://") : NULL;
    if (!start) {
        return;
    }
    const char *host = arena_strndup(arena, start + 3, strcspn(start + 3, "/?# *"));
    host = strchr(host, '@') ? strrchr(host, '@') + 1 : host;
    const char *port = endpoint_colon(host) ? "" : starts_with(url, "http:") ? ":80" : ":443";
    rights->more_hosts = arena_printf(arena, "%s%s%s%s", host, port, rights->more_hosts ? " " : "",
                                      rights->more_hosts ? rights->more_hosts : "");
}

struct agent_rights rights_of_agent(struct arena *arena, const struct places *places,
                                    const struct profile *profile) {
    struct agent_rights rights = {.places = places, .profile = profile};
    for (const struct profile_folder *row = profile->folders; row->usual; row++) {
        rights_add_folder(&rights, arena, row);
    }
    const char *variables = profile->host_variables;
    for (const char *name; (name = next_word(arena, &variables));) {
        add_host_of(&rights, arena, getenv(name));
    }
    return rights;
}

/* Whether a list names a relative path, or a folder above it. */
static bool is_named(struct arena *arena, const char *names, const char *below) {
    char *start = names ? arena_strdup(arena, below) : NULL;
    for (char *end = start; end;) {
        end = strchr(end + (*end != '\0'), '/');
        if (end) {
            *end = '\0';
        }
        /* A wildcard stands for one name, so a deeper path can match only a pattern with a slash. */
        if (strchr(start, '/') ? word_in(start, names) : wildcard_in(start, names)) {
            return true;
        }
        if (end) {
            *end = '/';
        }
    }
    return false;
}

/* An empty folder runs nothing. */
static bool may_make(const struct rights_folder *folder, const char *real) {
    return (folder->writes || folder->settings) &&
           (path_below(folder->real, real) ||
            (same_text(folder->reads, "*") && path_below(real, folder->real)));
}

bool rights_cover(const struct agent_rights *rights, struct arena *arena, const char *real, unsigned access,
                  enum file_change change) {
    for (size_t i = 0; rights && i < rights->folder_count; i++) {
        const struct rights_folder *folder = &rights->folders[i];
        const char *below = path_below(real, folder->real);
        if ((change == CHANGE_NEW_FOLDER && may_make(folder, real)) ||
            (folder->is_one_file && same_text(real, folder->real) && change != CHANGE_ANY) ||
            (below && change_deletes(change) && is_named(arena, folder->tidies, below))) {
            return true;
        }
        /* The folder itself must stay what it is. */
        if (below && (below[0] || access == ACCESS_READ || change == CHANGE_NOTHING) &&
            (is_named(arena, folder->writes, below) || ((access == ACCESS_READ || change == CHANGE_NOTHING) &&
                                                        is_named(arena, folder->reads, below)))) {
            return true;
        }
    }
    return false;
}

bool rights_cover_if_made(const struct agent_rights *rights, struct arena *arena, const char *real) {
    for (size_t i = 0; rights && i < rights->folder_count; i++) {
        const char *below = path_below(real, rights->folders[i].real);
        if (below && is_named(arena, rights->folders[i].makes, below)) {
            return true;
        }
    }
    return false;
}

bool rights_is_state(const struct agent_rights *rights, struct arena *arena, const char *real) {
    return (rights_settings_at(rights, real) || rights_cover_if_made(rights, arena, real)) &&
           !path_below(real, rights->places->project);
}

bool rights_is_probe(const struct agent_rights *rights, struct arena *arena, const char *real,
                     unsigned access) {
    if (!rights) {
        return false;
    }
    bool is_probe = rights->asks_nothing ||
                    (rights->profile && path_is_listed(arena, rights->places, real, rights->profile->probes));
    is_probe |= rights->profile && rights->profile->indexes_project && access == ACCESS_READ &&
                path_below(real, rights->places->project);
    for (const char *const *code = rights->loads_from; code && *code; code++) {
        is_probe |= path_below(*code, real) != NULL;
    }
    for (size_t i = 0; !is_probe && i < rights->folder_count; i++) {
        const char *below = path_below(real, rights->folders[i].real);
        /* It looks at each folder on the way to one of its own. */
        is_probe = (below && is_named(arena, rights->folders[i].probes, below)) ||
                   (rights->profile && access == ACCESS_READ && path_below(rights->folders[i].real, real));
    }
    return is_probe;
}

const struct profile_keys *rights_settings_at(const struct agent_rights *rights, const char *real) {
    for (size_t i = 0; rights && rights->profile && i < rights->folder_count; i++) {
        const char *name = path_below(real, rights->folders[i].real);
        bool is_listed = name && rights->folders[i].settings && word_in(name, rights->folders[i].settings);
        for (const struct profile_keys *keys = rights->profile->keys; is_listed && keys->files; keys++) {
            if (wildcard_in(name, keys->files)) {
                return keys;
            }
        }
    }
    return NULL;
}

bool rights_cover_host(const struct agent_rights *rights, struct arena *arena, const char *host,
                       unsigned port) {
    if (!rights || !rights->profile) {
        return false;
    }
    if ((!port || port == HTTPS_PORT) && wildcard_in(host, rights->profile->hosts)) {
        return true;
    }
    const char *wanted = port ? arena_printf(arena, "%s:%u", host, port) : arena_printf(arena, "%s:", host);
    const char *hosts = rights->more_hosts;
    for (const char *given; (given = next_word(arena, &hosts));) {
        if (port ? same_text(given, wanted) : starts_with(given, wanted)) {
            return true;
        }
    }
    return false;
}

bool rights_is_quiet_host(const struct agent_rights *rights, const char *host) {
    return rights &&
           (rights->asks_nothing || (rights->profile && wildcard_in(host, rights->profile->quiet_hosts)));
}
