/* A judge over a policy given as text, in a home that does not exist and on a disk with a few symlinks. */
#pragma once

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/decide/judge/judge.h"

#define HOME "/nonexistent/home"
#define PROJECT HOME "/project"
#define NPM "/usr/lib/node_modules/npm/bin/npm-cli.js"

static char *resolve_links(struct arena *arena, const char *path) {
    path = strcmp(path, "/bin/sh") == 0 ? "/usr/bin/dash" : strcmp(path, "/usr/bin/npm") == 0 ? NPM : path;
    return path_join(arena, "/", path);
}

static bool exists_never(const char *path) {
    (void)path;
    return false;
}

/* So that the machine's own git config plays no part. */
static int list_without_git(struct arena *arena, const struct places *places, const char *text, size_t length,
                            char **ret_list, size_t *ret_length) {
    (void)arena, (void)places, (void)text, (void)length;
    *ret_list = NULL;
    *ret_length = 0;
    return -ENOENT;
}

static bool is_always(void) {
    return true;
}

static struct judge fixture_judge(struct arena *arena, const char *config, struct policy **ret_policy) {
    static const struct lookups lookups = {.resolve = resolve_links, .exists = exists_never};
    static const struct places places = {.cwd = PROJECT,
                                         .project = PROJECT,
                                         .has_project = true,
                                         .project_key = "key",
                                         .home = HOME,
                                         .home_as_set = HOME,
                                         .agent_dir = HOME "/.pi/agent",
                                         .config_home = HOME "/config",
                                         .config_dir = HOME "/config/permwrap",
                                         .state_dir = HOME "/state",
                                         .cache_dir = HOME "/cache",
                                         .runtime_dir = HOME "/run",
                                         .project_cache = HOME "/cache/key",
                                         .temp_dir = HOME "/temp",
                                         .log_file = HOME "/state/log",
                                         .program = "/usr/bin/permwrap",
                                         .lib_dir = "/usr/lib/permwrap",
                                         .list_git_config = list_without_git,
                                         .is_inside_run = is_always};
    char file[] = "/tmp/permwrap-test-XXXXXX";
    AUTO_FD int fd = mkstemp(file);
    struct error error = {"cannot write the config"};
    bool loaded =
        fd >= 0 && file_write_all(fd, config, strlen(config)) == 0 &&
        policy_load(&places, &(struct policy_sources){.config_file = file}, ret_policy, &error) == 0;
    unlink(file);
    if (!loaded) {
        report("%s", error.text);
        abort();
    }
    return (struct judge){.policy = *ret_policy, .lookups = &lookups, .arena = arena};
}
