/*
 * Codex takes `apply_patch <<EOF` out of its shell tool and applies the patch itself. Wrapped like another
 * command, the text would reach a shell, which has no such program.
 */
#pragma once

#include "policy/base/places.h"

struct shell_patch {
    const char *folder; /* from `cd FOLDER && `; or NULL */
    const char *patch;
    /* The same call, quoted so that a shell would expand nothing in it. */
    const char *command;
};

/* False if `text` is anything but `[cd FOLDER && ]apply_patch <<WORD` with its here-document. */
bool shell_patch_read(struct arena *arena, const char *text, struct shell_patch *ret_patch);

/*
 * Newer versions then put the patch to the hook again, as a call whose parent is the shell's. So that the
 * user is asked once, the first hook leaves a note of what was approved, and the second takes it.
 */
void shell_patch_note_approval(struct arena *arena, const struct places *places, const char *call_id,
                               const char *patch);
bool shell_patch_take_approval(struct arena *arena, const struct places *places, const char *parent_id,
                               const char *patch);
