/* What is particular to Claude Code: the text that it wraps a command in, and its own files. */
#pragma once

#include "policy/base/arena.h"
#include "policy/base/places.h"

/*
 * Claude Code gets a `permwrap-bash` of its own, in this folder below lib_dir. Being started by that name
 * shows that Claude Code wrote the text around the command. Under other agents the model writes all of it,
 * and could imitate that text.
 */
#define CLAUDE_SHELL "claude/permwrap-bash"
#define CLAUDE_SHELL_VARIABLE "CLAUDE_CODE_SHELL"
#define CLAUDE_TEMP_VARIABLE "CLAUDE_CODE_TMPDIR"
#define CLAUDE_NOTES_VARIABLE "CLAUDE_CODE_CHILD_NOTES_DIR"

struct claude_text {
    const char *command;  /* the model's */
    const char *cwd_file; /* where the last working directory is left */
    bool plain;           /* what comes before the command is known to be harmless, whoever wrote it */
};

/* False if `text` is not SETUP && eval 'COMMAND' && pwd -P >| FILE. */
bool claude_unwrap(struct arena *arena, const char *text, struct claude_text *ret_text);
/*
 * Whether this is a script that Claude Code runs at start to record the user's shell set-up. The model
 * writes no part of those.
 */
bool claude_is_probe(const char *text);
/* The file that such a script writes, or NULL. */
const char *claude_snapshot_file(struct arena *arena, const char *probe);
/* $CLAUDE_CONFIG_DIR, or ~/.claude. */
const char *claude_folder(struct arena *arena, const struct places *places);
/* Below this, in PROJECT/SESSION, are the output of background commands and the model's scratch files. */
const char *claude_temp_folder(struct arena *arena);
/* The model's scratch folder, by a value of CLAUDE_NOTES_VARIABLE, which may be NULL; or NULL. */
const char *claude_scratchpad(struct arena *arena, const char *notes);
/*
 * An argument that keeps Claude from attaching its login to a message. It calls no hook for an `@` mention,
 * which a project's skill can hold, and its own process must be able to read those files.
 */
const char *claude_login_argument(struct arena *arena, const struct places *places);
