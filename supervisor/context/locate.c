#include "supervisor/context/locate.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/base/path.h"
#include "policy/base/table.h"
#include "policy/base/text.h"
#include "policy/knowledge/agents.h"
#include "supervisor/context/file_url.h"
#include "supervisor/context/repository.h"
#include "supervisor/git/parser.h"
#include "supervisor/kernel/filter.h"

static const char *absolute_variable(const char *name) {
    const char *value = getenv(name);
    return value && value[0] == '/' ? value : NULL;
}

static const char *base_dir(struct places *places, struct arena *arena, const char *variable,
                            const char *usual) {
    const char *value = absolute_variable(variable);
    return path_trace(arena, places->home, value ? value : usual, &places->links);
}

static const char *own_dir(struct places *places, struct arena *arena, const char *base) {
    return path_trace(arena, base, "permwrap", &places->links);
}

static bool is_directory(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

void locate_temp_in(struct places *places, struct arena *arena, const char *folder) {
    places->temp_dir = path_join(arena, folder, places->project_key);
    places->link_dir = path_join(arena, folder, "links");
}

const char *locate_spare_temp(const struct places *places, struct arena *arena) {
    return path_join(arena, places->cache_dir, "tmp");
}

/*
 * The name in /tmp is short because programs make Unix sockets below it. Another user could have made that
 * folder first, so one that exists is used only if it is ours alone.
 */
static void locate_temp(struct places *places, struct arena *arena) {
    const char *shared = path_resolve(arena, "/tmp");
    const char *own = arena_printf(arena, "%s/permwrap-%u", shared, geteuid());
    struct stat info;
    bool usable = lstat(own, &info) == 0 ? S_ISDIR(info.st_mode) && info.st_uid == geteuid() &&
                                               !(info.st_mode & (S_IWGRP | S_IWOTH))
                                         : access(shared, W_OK) == 0;
    locate_temp_in(places, arena, usable ? own : locate_spare_temp(places, arena));
}

static const char *project_from_environment(struct arena *arena) {
    const char *given = getenv(PROJECT_VARIABLE);
    given = given ? file_url_decode(arena, given) : NULL;
    given = given && given[0] == '/' ? given : NULL;
    for (size_t i = 0; !given && i < AGENT_COUNT; i++) {
        given = AGENTS[i].project_variable ? absolute_variable(AGENTS[i].project_variable) : NULL;
    }
    return given;
}

const char *locate_project_key(struct arena *arena, const char *project) {
    return arena_printf(arena, "%016" PRIx64, table_hash(project));
}

static int locate_project(struct places *places, struct arena *arena, const struct options *options,
                          struct error *error) {
    const char *option = options->project;
    const char *inherited = project_from_environment(arena);
    const char *given = option ? file_url_decode(arena, option) : inherited;
    places->project = given ? path_resolve_from(arena, places->cwd, given, NULL) : places->cwd;
    if (given && !is_directory(places->project)) {
        /* An agent's project may be removed while it runs. Its commands go on, as they would in a shell. */
        bool was_removed = access(places->project, F_OK) < 0 && errno == ENOENT &&
                           (options->project_may_be_gone || same_text(given, inherited) ||
                            same_text(places->project, places->cwd));
        if (!was_removed) {
            return error_set(error, -ENOTDIR, "the project %s is not a directory", given);
        }
    }
    places->has_project = option || !path_below(places->home, places->project);
    if (!places->has_project) {
        places->project = path_join(arena, places->state_dir, "no-project");
    }
    places->project_key = locate_project_key(arena, places->project);
    places->project_cache = path_join(arena, places->cache_dir, places->project_key);
    locate_temp(places, arena);
    if (places->has_project) {
        locate_repository(places, arena);
    }
    return 0;
}

static int locate_home(struct places *places, struct arena *arena, struct error *error) {
    const char *home = absolute_variable("HOME");
    const struct passwd *user = home ? NULL : getpwuid(getuid());
    if (!home && !user) {
        return error_set(error, -ENOENT, "cannot find the home directory: set HOME to an absolute path");
    }
    places->home_as_set = path_join(arena, "/", home ? home : user->pw_dir);
    home = places->home = path_trace(arena, "/", places->home_as_set, &places->links);

    const char *agent = getenv("PI_CODING_AGENT_DIR");
    agent = agent && agent[0] ? agent : "~/.pi/agent";
    places->agent_dir = starts_with(agent, "~/") ? path_trace(arena, home, agent + 2, &places->links)
                                                 : path_trace(arena, places->cwd, agent, &places->links);
    places->config_home = base_dir(places, arena, "XDG_CONFIG_HOME", ".config");
    places->config_dir = own_dir(places, arena, places->config_home);
    places->state_dir = own_dir(places, arena, base_dir(places, arena, "XDG_STATE_HOME", ".local/state"));
    places->journal_dir = path_join(arena, places->state_dir, "journal");
    places->rename_locks = path_join(arena, places->state_dir, "renames");
    places->cache_dir = own_dir(places, arena, base_dir(places, arena, "XDG_CACHE_HOME", ".cache"));
    places->runtime_dir = absolute_variable("XDG_RUNTIME_DIR")
                              ? own_dir(places, arena, base_dir(places, arena, "XDG_RUNTIME_DIR", ""))
                              : path_join(arena, places->state_dir, "run");
    return 0;
}

/* An asker runs unconfined, so it is looked up once, and the file that was found is guarded. */
static int locate_askers(struct places *places, struct arena *arena, const char *name, struct error *error) {
    char target[PATH_MAX];
    ssize_t length = readlink(path_join(arena, places->runtime_dir, WATCH_ASKER_LINK), target, sizeof target);
    places->watch_asker = length > 0 ? arena_strndup(arena, target, (size_t)length) : NULL;
    if (name) {
        places->asker = strchr(name, '/') ? path_join(arena, places->cwd, name)
                                          : path_find_program(arena, places->cwd, name);
    }
    return name && !places->asker ? error_set(error, -ENOENT, "the asker %s is not on PATH", name) : 0;
}

int locate_places(struct places *places, struct arena *arena, const struct options *options,
                  struct error *error) {
    *places = (struct places){.list_git_config = git_list_config, .is_inside_run = filter_present};
    char name[PATH_MAX];
    if (!path_working_directory(name)) {
        return error_set(error, -ENOENT, "cannot find the working directory: %m");
    }
    places->cwd = arena_strdup(arena, name);
    ssize_t length = readlink("/proc/self/exe", name, sizeof name);
    if (length < 0) {
        return error_set(error, -ENOENT, "cannot read /proc/self/exe (is /proc mounted?): %m");
    }
    places->program = arena_strndup(arena, name, (size_t)length);
    places->lib_dir = path_join(arena, places->program, "../../lib/permwrap");
    if (locate_home(places, arena, error) < 0) {
        return -ENOENT;
    }
    places->log_file = options->log ? path_trace(arena, places->cwd, options->log, &places->links)
                                    : path_join(arena, places->state_dir, "audit.jsonl");
    if (locate_askers(places, arena, options->asker, error) < 0) {
        return -ENOENT;
    }
    return locate_project(places, arena, options, error);
}

void locate_report_warnings(const struct policy *policy) {
    for (const char *const *warning = policy_warnings(policy); *warning; warning++) {
        report("warning: %s", *warning);
    }
}

int locate_policy_at(const struct places *places, const struct options *options, struct policy **ret_policy,
                     struct error *error) {
    int result = policy_load(places, &options->sources, ret_policy, error);
    if (result == 0) {
        locate_report_warnings(*ret_policy);
    }
    return result;
}

int locate_policy(struct arena *arena, const struct options *options, struct policy **ret_policy,
                  struct error *error) {
    struct places *places = arena_alloc(arena, sizeof *places);
    int result = locate_places(places, arena, options, error);
    return result < 0 ? result : locate_policy_at(places, options, ret_policy, error);
}
