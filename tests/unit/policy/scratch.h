/* A scratch HOME with a project in it, as the working directory of this process. */
#pragma once

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/decide/judge/judge.h"
#include "supervisor/context/locate.h"

#define SCRATCH_USER "home/.config/permwrap/config.json"
#define SCRATCH_PROJECT "home/project/.pi/extensions/pi-permission-system/config.json"

static struct {
    struct arena arena;
    const char *root;
    struct policy *policy;
} scratch;

static inline void scratch_must(bool worked) {
    if (!worked) {
        perror("scratch");
        abort();
    }
}

static inline const char *scratch_path(const char *name) {
    return path_join(&scratch.arena, scratch.root, name);
}

static inline void scratch_enter(const char *name) {
    scratch_must(file_make_dirs(scratch_path(name)) == 0 && chdir(scratch_path(name)) == 0);
}

static inline void scratch_start(void) {
    char root[] = "/var/tmp/permwrap-test-XXXXXX";
    scratch_must(mkdtemp(root) != NULL);
    scratch.root = path_resolve(&scratch.arena, root);
    scratch_must(clearenv() == 0 && setenv("HOME", scratch_path("home"), 1) == 0);
    scratch_enter("home/project");
}

/* Single quotes in the text stand for double ones, and @ for the scratch root. */
static inline void scratch_write(const char *name, const char *text) {
    scratch_must(file_make_dirs(path_parent(&scratch.arena, scratch_path(name))) == 0);
    FILE *file = fopen(scratch_path(name), "we");
    scratch_must(file != NULL);
    for (; *text; text++) {
        fputs(*text == '@' ? scratch.root : *text == '\'' ? "\"" : (const char[]){*text, '\0'}, file);
    }
    scratch_must(fclose(file) == 0);
}

static inline void scratch_link(const char *name, const char *target) {
    scratch_must(file_make_dirs(path_parent(&scratch.arena, scratch_path(name))) == 0 &&
                 symlink(scratch_path(target), scratch_path(name)) == 0);
}

/* Writes the user's config and loads the policy. */
static inline struct judge scratch_judge(const char *config) {
    struct error error;
    scratch_write(SCRATCH_USER, config);
    policy_free(scratch.policy);
    if (locate_policy(&scratch.arena, &(struct options){0}, &scratch.policy, &error) < 0) {
        report("%s", error.text);
        abort();
    }
    return (struct judge){.policy = scratch.policy, .lookups = &DISK_LOOKUPS, .arena = &scratch.arena};
}

static inline int scratch_remove(const char *path, const struct stat *info, int kind, struct FTW *place) {
    (void)info;
    (void)kind;
    (void)place;
    return remove(path);
}

static inline void scratch_end(void) {
    nftw(scratch.root, scratch_remove, 16, FTW_DEPTH | FTW_PHYS);
    policy_free(scratch.policy);
    arena_free(&scratch.arena);
}
