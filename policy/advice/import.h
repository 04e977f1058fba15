/* Turns other agents' permission settings into a config of ours. */
#pragma once

#include "policy/base/table.h"
#include "policy/config/document.h"

#define NO_EQUIVALENT "no equivalent"

struct import {
    struct arena *arena;
    cJSON *config;      /* the caller deletes it */
    struct table items; /* the surfaces and rules in it, by name */
    const char **notes; /* what has no equivalent, or only a rough one */
    size_t note_count;
};

/* Begins with the starter policy. */
void import_start(struct import *import, struct arena *arena);
/* Adds a rule after all others of its surface. For the surface "*", sets the default. */
void import_rule(struct import *import, const char *surface, const char *pattern, const char *action);
/* The same, for each of the space-separated surfaces. */
void import_rules(struct import *import, const char *surfaces, const char *pattern, const char *action);
/* Why a rule for shell commands cannot match here as it is written, or NULL. */
const char *import_command_caveat(const char *pattern);
void import_note(struct import *import, const struct document *document, const cJSON *item, const char *what,
                 const char *why);

/* Each takes one agent's settings files, weakest first. `user_folder` is Claude Code's own. */
void import_claude(struct import *import, const struct document *documents, size_t count,
                   const char *user_folder);
void import_opencode(struct import *import, const struct document *documents, size_t count);
